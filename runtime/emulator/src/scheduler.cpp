#include "scheduler.h"

#include "divergence.h"
#include "errors.h"

__thread uint3 threadIdx, blockIdx;
__thread dim3 blockDim, gridDim;

namespace systole::emulator {

__thread unsigned currentLane;

namespace {

__thread Scheduler *runningScheduler = nullptr;

/// What a shuffle reads from a lane outside its mask: a NaN in every floating-point type.
constexpr std::uint64_t kUndefined = ~std::uint64_t{0};

uint3 unflatten(std::uint64_t index, dim3 shape) {
  return {static_cast<unsigned>(index % shape.x), static_cast<unsigned>(index / shape.x % shape.y),
          static_cast<unsigned>(index / shape.x / shape.y)};
}

/// Completes an exchange whose lanes are all waiting, unless some wait for another.
void completeExchange(Warp &warp, const Rendezvous &rendezvous) {
  const Lanes mask = rendezvous.mask;
  Lanes votes = 0;
  for (Lanes rest = mask; rest != 0; rest &= rest - 1) {
    const Thread &thread = warp.threads[firstLane(rest)];
    if (!(thread.rendezvous == rendezvous))
      return;
    votes |= Lanes{thread.given != 0} << firstLane(rest);
  }
  for (Lanes rest = mask; rest != 0; rest &= rest - 1) {
    Thread &thread = warp.threads[firstLane(rest)];
    if (thread.source == Scheduler::kBallot)
      thread.received = votes;
    else
      thread.received = (mask >> thread.source & 1) != 0 ? warp.threads[thread.source].given : kUndefined;
  }
  warp.waitingForLanes &= ~mask;
  warp.ready |= mask;
}

} // namespace

Scheduler::Scheduler() : fibers_([this] { runThread(); }) {}

inline Scheduler &Scheduler::current() {
  if (!runningScheduler)
    abortWith("a shuffle, vote or barrier was called outside a kernel");
  return *runningScheduler;
}

void Scheduler::run(dim3 grid, dim3 block, BoundKernel &kernel) {
  if (runningScheduler)
    abortWith("a kernel cannot launch another");
  gridDim = grid_ = grid;
  blockDim = block;
  threadIdx_ = &threadIdx;
  blockIdx_ = &blockIdx;
  lane_ = &currentLane;
  kernel_ = &kernel;
  backwards_ = !backwards_;
  blockCount_ = std::uint64_t{grid.x} * grid.y * grid.z;
  blocksStarted_ = 0;

  layOut(block);
  startBlock();
  pickThread();
  runningScheduler = this;
  fibers_.switchTo(fibers_.takeIdle());
  runningScheduler = nullptr;
}

void Scheduler::layOut(dim3 block) {
  const unsigned threads = block.x * block.y * block.z;
  block_.assign((threads + warpSize - 1) / warpSize, Warp{});
  for (unsigned i = 0; i < threads; ++i) {
    Warp &warp = block_[i / warpSize];
    warp.present |= Lanes{1} << i % warpSize;
    warp.threads[i % warpSize].index = unflatten(i, block);
  }
}

void Scheduler::startBlock() {
  *blockIdx_ = unflatten(backwards_ ? blockCount_ - 1 - blocksStarted_ : blocksStarted_, grid_);
  ++blocksStarted_;
  for (Warp &warp : block_)
    warp.ready = warp.present;
  warp_ = backwards_ ? &block_.back() : &block_.front();
}

/// Moves on from a warp that cannot run: to the next warp, through a barrier, or to the next block.
bool Scheduler::findReadyWarp() {
  if (warp_->waitingForLanes != 0)
    reportDivergentWarp(*warp_);
  if (warp_ != (backwards_ ? &block_.front() : &block_.back())) {
    warp_ += backwards_ ? -1 : 1;
    return true;
  }
  checkBarrier(block_);
  if (warp_->waitingForBlock != 0) {
    for (Warp &warp : block_)
      warp.ready = std::exchange(warp.waitingForBlock, 0);
    warp_ = backwards_ ? &block_.back() : &block_.front();
    return true;
  }
  if (blocksStarted_ == blockCount_)
    return false;
  startBlock();
  return true;
}

inline void Scheduler::pickThread() {
  if (warp_->ready == 0 && !findReadyWarp()) {
    thread_ = nullptr;
    return;
  }
  const unsigned next = backwards_ ? lastLane(warp_->ready) : firstLane(warp_->ready);
  warp_->ready &= ~(Lanes{1} << next);
  thread_ = &warp_->threads[next];
  *threadIdx_ = thread_->index;
  *lane_ = next;
}

/// Runs other threads until the calling one is picked again.
[[gnu::always_inline]] inline void Scheduler::suspend() {
  Thread *caller = thread_;
  caller->fiber = &fibers_.running();
  pickThread();
  if (thread_ != caller)
    fibers_.switchTo(thread_->fiber ? *thread_->fiber : fibers_.takeIdle());
}

void Scheduler::runThread() {
  kernel_->runThread();
  copies().drop();
  thread_->fiber = nullptr;
  pickThread();
  if (!thread_)
    fibers_.idleAndSwitchTo(fibers_.host());
  else if (thread_->fiber)
    fibers_.idleAndSwitchTo(*thread_->fiber);
}

[[gnu::always_inline]] inline std::uint64_t Scheduler::exchange(Rendezvous rendezvous, std::uint64_t given,
                                                                unsigned source) {
  Thread &caller = *thread_;
  rendezvous.mask &= warp_->present;
  caller.rendezvous = rendezvous;
  caller.given = given;
  caller.source = source;
  warp_->waitingForLanes |= Lanes{1} << *lane_;
  if ((rendezvous.mask & ~warp_->waitingForLanes) == 0)
    completeExchange(*warp_, caller.rendezvous);
  suspend();
  return caller.received;
}

void Scheduler::waitForBlock(Rendezvous rendezvous) {
  thread_->rendezvous = rendezvous;
  warp_->waitingForBlock |= Lanes{1} << *lane_;
  suspend();
}

std::uint64_t shuffleBits(unsigned mask, std::uint64_t bits, unsigned source, const char *operation, const char *file,
                          int line) {
  return Scheduler::current().exchange({operation, file, line, mask}, bits, source % warpSize);
}

unsigned ballot(unsigned mask, bool predicate, const char *operation, const char *file, int line) {
  return Scheduler::current().exchange({operation, file, line, mask}, predicate, Scheduler::kBallot);
}

void waitForBlock(const char *file, int line) { Scheduler::current().waitForBlock({"__syncthreads", file, line, 0}); }

void holdAsyncCopy(void *to, size_t bytes) { Scheduler::current().copies().hold(to, bytes); }

void commitAsyncCopies() { Scheduler::current().copies().commit(); }

void awaitAsyncCopies(unsigned pending) { Scheduler::current().copies().await(pending); }

} // namespace systole::emulator
