// Checks a launch as CUDA would, and lends it a scheduler.
#include "device_limits.h"
#include "errors.h"
#include "scheduler.h"
#include "shared_memory.h"
#include "stream.h"

#include <memory>
#include <mutex>

namespace systole::emulator {
namespace {

/// One scheduler for each launch in progress. They are kept, with their fibers, until the process ends: static
/// destructors may still launch.
class SchedulerPool {
public:
  Scheduler &take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty())
      return all_.emplace_back();
    Scheduler &scheduler = *idle_.back();
    idle_.pop_back();
    return scheduler;
  }

  void giveBack(Scheduler &scheduler) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(&scheduler);
  }

private:
  std::mutex mutex_;
  std::deque<Scheduler> all_;
  std::vector<Scheduler *> idle_;
};

bool fits(dim3 shape, dim3 most) {
  return shape.x >= 1 && shape.x <= most.x && shape.y >= 1 && shape.y <= most.y && shape.z >= 1 && shape.z <= most.z;
}

void checkLaunch(dim3 grid, dim3 block, size_t parameterBytes) {
  if (!fits(grid, {kMaxGridWidth, kMaxGridHeightOrDepth, kMaxGridHeightOrDepth}))
    abortWith("invalid launch: a grid of %u x %u x %u blocks; CUDA takes from 1 x 1 x 1 to %u x %u x %u", grid.x,
              grid.y, grid.z, kMaxGridWidth, kMaxGridHeightOrDepth, kMaxGridHeightOrDepth);
  if (!fits(block, {kMaxThreadsPerBlock, kMaxThreadsPerBlock, kMaxBlockDepth}) ||
      block.x * block.y * block.z > kMaxThreadsPerBlock)
    abortWith("invalid launch: a block of %u x %u x %u threads; CUDA takes from 1 to %d, at most %u deep", block.x,
              block.y, block.z, kMaxThreadsPerBlock, kMaxBlockDepth);
  if (parameterBytes > kMaxParameterBytes)
    abortWith("invalid launch: %zu bytes of arguments; CUDA takes at most %zu", parameterBytes, kMaxParameterBytes);
}

void runGrid(const LaunchShape &shape, size_t mostBytes, BoundKernel &bound) {
  static SchedulerPool &pool = *new SchedulerPool;
  const SharedMemory memory(shape.sharedBytes, mostBytes);
  Scheduler &scheduler = pool.take();
  scheduler.run(shape.grid, shape.block, bound);
  pool.giveBack(scheduler);
}

} // namespace

cudaError_t enqueueKernel(cudaStream_t stream, const void *kernel, const LaunchShape &shape, BoundKernel *bound) {
  const std::shared_ptr<BoundKernel> owned(bound);
  checkLaunch(shape.grid, shape.block, shape.parameterBytes);
  const size_t granted = grantedSharedBytes(kernel);
  const size_t mostBytes = granted > 0 && shape.sharedBytes <= granted ? mostSharedBytes() : kSureSharedBytes;
  return enqueue(stream, {[=] { runGrid(shape, mostBytes, *owned); }});
}

} // namespace systole::emulator
