#include "staging.h"

#include "strided_copy.h"

#include <sched.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>

namespace systole::detail {
namespace {

constexpr Index kSlotBytes = 2 << 20, kSlots = 16;
constexpr Index kLeastBytes = 8 << 20; // below this, starting the threads costs more than they gain
constexpr Index kMostGaps = 8;         // a staged copy moves the gaps between rows over the bus too
constexpr int kMostThreads = 8;

/// Registered instead of allocated by CUDA, so that it stays usable after cudaDeviceReset.
struct FreeRing {
  void operator()(char *ring) const {
    if (cudaHostUnregister(ring) != cudaSuccess)
      cudaGetLastError();
    std::free(ring);
  }
};
using Ring = std::unique_ptr<char, FreeRing>;

struct IdleRings {
  std::mutex mutex;
  std::vector<Ring> rings;
};

/// Never destroyed, since the program's static destructors may run regions.
IdleRings &idleRings() {
  static IdleRings &instance = *new IdleRings;
  return instance;
}

Ring takeRing() {
  if (const std::lock_guard lock(idleRings().mutex); !idleRings().rings.empty()) {
    Ring ring = std::move(idleRings().rings.back());
    idleRings().rings.pop_back();
    return ring;
  }
  Ring ring(static_cast<char *>(std::aligned_alloc(kSlotBytes, kSlots * kSlotBytes)));
  if (ring && cudaHostRegister(ring.get(), kSlots * kSlotBytes, cudaHostRegisterPortable) != cudaSuccess)
    ring.reset();
  return ring;
}

void copyRuns(Address target, Address source, const Footprint &footprint, Interval window) {
  if (footprint.rank == 0) {
    if (const Interval run = intersection(footprint.hull(), window); !run.empty())
      std::memcpy(byteAt(target, run.begin), byteAt(source, run.begin), run.size());
    return;
  }
  const Interval slices = footprint.slicesMeeting(window);
  for (Index i = slices.begin; i < slices.end; ++i)
    copyRuns(target, source, footprint.slice(i), window);
}

/// Piece i of the footprint's hull passes through slot i % kSlots. Only the calling thread talks to CUDA, since a
/// stream's handle may mean another stream in another thread.
class StagedCopy {
public:
  StagedCopy(cudaMemcpyKind kind, Address host, Address device, const Footprint &footprint, char *ring)
      : inward_(kind == cudaMemcpyHostToDevice), host_(host), device_(device), footprint_(footprint), ring_(ring),
        pieces_((footprint.hull().size() + kSlotBytes - 1) / kSlotBytes), offered_(inward_ ? kSlots : 0) {
    for (cudaEvent_t &event : crossed_)
      note(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  }
  StagedCopy(const StagedCopy &) = delete;
  StagedCopy &operator=(const StagedCopy &) = delete;
  ~StagedCopy() {
    for (cudaEvent_t event : crossed_)
      if (event)
        cudaEventDestroy(event);
  }

  /// A helping thread's part: between the host's memory and the ring.
  void serveHost() {
    for (Index piece = claimed_++; piece < pieces_; piece = claimed_++) {
      while (offered_ <= piece && !failed_)
        std::this_thread::yield();
      if (failed_)
        return;
      const Interval bytes = bytesOf(piece);
      const Address staged = addressOf(byteAt(addressOf(slotOf(piece)), -bytes.begin));
      copyRuns(inward_ ? staged : host_, inward_ ? host_ : staged, footprint_, bytes);
      served_[piece % kSlots] = piece + 1;
    }
  }

  /// The calling thread's part: between the ring and the device.
  cudaError_t serveDevice() {
    for (Index queued = 0, arrived = 0; arrived < pieces_ && !failed_;) {
      const Index mustBeServed = inward_ ? queued : queued - kSlots;
      if (queued < pieces_ && (mustBeServed < 0 || served_[queued % kSlots] > mustBeServed))
        queue(queued++);
      else if (arrived < queued && hasCrossed(arrived))
        ++arrived, ++offered_;
      else
        std::this_thread::yield();
    }
    return status_;
  }

private:
  char *slotOf(Index piece) const { return ring_ + piece % kSlots * kSlotBytes; }

  Interval bytesOf(Index piece) const {
    const Index begin = footprint_.offset + piece * kSlotBytes;
    return intersection({begin, begin + kSlotBytes}, footprint_.hull());
  }

  void queue(Index piece) {
    const Interval bytes = bytesOf(piece);
    char *device = byteAt(device_, bytes.begin), *slot = slotOf(piece);
    note(cudaMemcpyAsync(inward_ ? device : slot, inward_ ? slot : device, bytes.size(),
                         inward_ ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost, systole_get_stream()));
    note(cudaEventRecord(crossed_[piece % kSlots], systole_get_stream()));
  }

  bool hasCrossed(Index piece) {
    const cudaError_t status = cudaEventQuery(crossed_[piece % kSlots]);
    note(status == cudaErrorNotReady ? cudaSuccess : status);
    return status == cudaSuccess;
  }

  void note(cudaError_t status) {
    if (status != cudaSuccess && !failed_.exchange(true))
      status_ = status;
  }

  const bool inward_;
  const Address host_, device_;
  const Footprint footprint_;
  char *const ring_;
  const Index pieces_;
  std::atomic<Index> offered_;          // the pieces before this one may be served
  std::atomic<Index> claimed_{0};       // and those before this one have a thread
  std::atomic<Index> served_[kSlots]{}; // one past the last piece that was served in each slot
  cudaEvent_t crossed_[kSlots]{};
  std::atomic<bool> failed_{false};
  cudaError_t status_ = cudaSuccess;
};

cudaError_t copyDirectly(cudaMemcpyKind kind, Address host, Address device, const Footprint &footprint) {
  const bool inward = kind == cudaMemcpyHostToDevice;
  return copyFootprint(inward ? device : host, inward ? host : device, footprint, kind, systole_get_stream());
}

/// How many threads should help, given the cores that this one may run on. CUDA's own copy is as good as one.
int threadsFor(Address host, const Footprint &footprint) {
  cudaPointerAttributes attributes{};
  cpu_set_t cores;
  if (footprint.bytes() < kLeastBytes || footprint.hull().size() > kMostGaps * footprint.bytes() ||
      cudaPointerGetAttributes(&attributes, byteAt(host, footprint.offset)) != cudaSuccess ||
      attributes.type != cudaMemoryTypeUnregistered || sched_getaffinity(0, sizeof cores, &cores) != 0)
    return 0;
  return static_cast<int>(std::min<Index>({CPU_COUNT(&cores) - 1, kMostThreads, footprint.bytes() / kSlotBytes}));
}

cudaError_t copy(cudaMemcpyKind kind, Address host, Address device, const Footprint &footprint) {
  const int threads = threadsFor(host, footprint);
  return threads > 1 ? copyStaged(kind, host, device, footprint, threads) : copyDirectly(kind, host, device, footprint);
}

} // namespace

cudaError_t copyStaged(cudaMemcpyKind kind, Address host, Address device, const Footprint &footprint, int threads) {
  // Or the threads would spin for as long as earlier kernels run.
  if (const cudaError_t status = cudaStreamSynchronize(systole_get_stream()); status != cudaSuccess)
    return status;
  Ring ring = takeRing();
  StagedCopy copy(kind, host, device, footprint, ring.get());
  std::vector<std::thread> helpers;
  helpers.reserve(threads);
  try {
    while (ring && helpers.size() < static_cast<size_t>(threads))
      helpers.emplace_back(&StagedCopy::serveHost, &copy);
  } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch): those that did start do all the work.
  }
  if (helpers.empty())
    return copyDirectly(kind, host, device, footprint);
  const cudaError_t status = copy.serveDevice();
  for (std::thread &helper : helpers)
    helper.join();
  const std::lock_guard lock(idleRings().mutex);
  idleRings().rings.push_back(std::move(ring));
  return status;
}

cudaError_t copyToDevice(Address device, Address host, Interval bytes) {
  return copy(cudaMemcpyHostToDevice, host, device, footprintOf(bytes));
}

cudaError_t copyToHost(Address host, Address device, const Footprint &footprint) {
  return copy(cudaMemcpyDeviceToHost, host, device, footprint);
}

void releaseStagingMemory() {
  const std::lock_guard lock(idleRings().mutex);
  idleRings().rings.clear();
}

} // namespace systole::detail
