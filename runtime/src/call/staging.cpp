#include "staging.h"

#include "process.h"
#include "stream.h"
#include "strided_copy.h"

#include <sched.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>

namespace systole::detail {
namespace {

constexpr Index kSlotBytes = 2 << 20, kSlots = 16;
constexpr Index kMinBytes = 8 << 20; // below this, starting the threads costs more than they gain
constexpr Index kMaxGaps = 8;        // a staged copy moves the gaps between rows over the bus too
constexpr Index kShortRun = 64, kShortStride = 256;
constexpr int kMaxThreads = 8;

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

IdleRings &idleRings() {
  static IdleRings &instance = processWide<IdleRings>("idle rings");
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

/// A slot holds the same piece of the array, of its snapshot and of its marks.
Index piecesInSlot(const Copy &copy) { return !copy.before ? 1 : copy.before.hasMarks ? 4 : 2; }

/// Moves `bytes` of a copy between the host's memory and `slot`, whose pieces lie `apart`.
void serve(const Copy &copy, Interval bytes, char *slot, Index apart) {
  const Address staged = addressOf(slot) - bytes.begin;
  if (copy.kind == cudaMemcpyDeviceToHost)
    copyRuns(copy.host, staged, copy.footprint, bytes,
             {staged + apart, copy.before.granule, copy.before.hasMarks, staged + 2 * apart});
  else if (copy.mayHaveHoles)
    copyReadable(slot, byteAt(copy.host, bytes.begin), bytes.size());
  else
    copyRuns(staged, copy.host, copy.footprint, bytes);
}

/// Queues their move between `slot` and the device.
cudaError_t cross(const Copy &copy, Interval bytes, char *slot, Index apart) {
  if (copy.kind == cudaMemcpyHostToDevice)
    return cudaMemcpyAsync(byteAt(copy.device, bytes.begin), slot, bytes.size(), copy.kind, systole_get_stream());
  const auto fetchPiece = [&](Index piece, Address device) {
    return cudaMemcpyAsync(slot + piece * apart, byteAt(device, bytes.begin), bytes.size(), copy.kind,
                           systole_get_stream());
  };
  cudaError_t status = fetchPiece(0, copy.device);
  if (status == cudaSuccess && copy.before)
    status = fetchPiece(1, copy.before.base);
  if (status == cudaSuccess && copy.before.hasMarks)
    status = fetchPiece(2, copy.before.marks);
  return status;
}

/// Piece i of the footprint's hull passes through slot i % kSlots. Only the calling thread talks to CUDA, since a
/// stream's handle may mean another stream in another thread.
class StagedCopy {
public:
  StagedCopy(const Copy &copy, char *ring)
      : copy_(copy), inward_(copy.kind == cudaMemcpyHostToDevice), ring_(ring),
        pieceBytes_(kSlotBytes / piecesInSlot(copy)),
        pieces_((copy.footprint.hull().size() + pieceBytes_ - 1) / pieceBytes_), offered_(inward_ ? kSlots : 0) {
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
      serve(copy_, bytesOf(piece), slotOf(piece), pieceBytes_);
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
    const Index begin = copy_.footprint.offset + piece * pieceBytes_;
    return intersection({begin, begin + pieceBytes_}, copy_.footprint.hull());
  }

  void queue(Index piece) {
    note(cross(copy_, bytesOf(piece), slotOf(piece), pieceBytes_));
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

  const Copy copy_;
  const bool inward_;
  char *const ring_;
  const Index pieceBytes_, pieces_;
  std::atomic<Index> offered_;          // the pieces before this one may be served
  std::atomic<Index> claimed_{0};       // and those before this one have a thread
  std::atomic<Index> served_[kSlots]{}; // one past the last piece that was served in each slot
  cudaEvent_t crossed_[kSlots]{};
  std::atomic<bool> failed_{false};
  cudaError_t status_ = cudaSuccess;
};

/// Whether the host must handle each byte: CUDA cannot leave any out, and is slow on runs as short as a member.
bool needsHost(const Copy &copy) {
  const Footprint &footprint = copy.footprint;
  return copy.mayHaveHoles || copy.before ||
         (footprint.rank > 0 && footprint.runBytes < kShortRun && footprint.axes[0].stride <= kShortStride &&
          footprint.hull().size() <= kShortStride * footprint.bytes());
}

cudaError_t copyAlone(const Copy &copy) {
  const bool inward = copy.kind == cudaMemcpyHostToDevice;
  if (!needsHost(copy)) {
    const cudaError_t status = copyFootprint(inward ? copy.device : copy.host, inward ? copy.host : copy.device,
                                             copy.footprint, copy.kind, systole_get_stream());
    if (status != cudaErrorInvalidValue)
      return status;
    cudaGetLastError(); // CUDA refuses memory of which only a part is registered, as MPI libraries leave it.
  }
  const Interval all = copy.footprint.hull();
  const Index pieceBytes = std::min(all.size(), kSlotBytes);
  std::vector<char> slot(piecesInSlot(copy) * pieceBytes);
  cudaError_t status = inward ? cudaStreamSynchronize(systole_get_stream()) : cudaSuccess; // The host's may be pinned.
  for (Index at = all.begin; at < all.end && status == cudaSuccess; at += pieceBytes) {
    const Interval bytes = intersection({at, at + pieceBytes}, all);
    if (inward)
      serve(copy, bytes, slot.data(), pieceBytes);
    status = cross(copy, bytes, slot.data(), pieceBytes);
    status = status == cudaSuccess ? cudaStreamSynchronize(systole_get_stream()) : status;
    if (!inward && status == cudaSuccess)
      serve(copy, bytes, slot.data(), pieceBytes);
  }
  return status;
}

/// How many threads should help, given the cores that this one may run on. CUDA's own copy is as good as one.
int threadsFor(const Copy &copy) {
  const Footprint &footprint = copy.footprint;
  const Index bytes = needsHost(copy) ? footprint.hull().size() : footprint.bytes();
  cudaPointerAttributes attributes{};
  cpu_set_t cores;
  if (bytes < kMinBytes || footprint.hull().size() > kMaxGaps * bytes ||
      cudaPointerGetAttributes(&attributes, byteAt(copy.host, footprint.offset)) != cudaSuccess ||
      (attributes.type != cudaMemoryTypeUnregistered && !needsHost(copy)) ||
      sched_getaffinity(0, sizeof cores, &cores) != 0)
    return 0;
  return static_cast<int>(std::min<Index>({CPU_COUNT(&cores) - 1, kMaxThreads, bytes / kSlotBytes}));
}

cudaError_t make(const Copy &copy) {
  const OutsideCapture outside;
  const int threads = threadsFor(copy);
  return threads > 1 ? copyStaged(copy, threads) : copyAlone(copy);
}

} // namespace

cudaError_t copyStaged(const Copy &copy, int threads) {
  // Or the threads would spin for as long as earlier kernels run.
  if (const cudaError_t status = cudaStreamSynchronize(systole_get_stream()); status != cudaSuccess)
    return status;
  Ring ring = takeRing();
  StagedCopy staged(copy, ring.get());
  std::vector<std::thread> helpers;
  helpers.reserve(threads);
  try {
    while (ring && helpers.size() < static_cast<size_t>(threads))
      helpers.emplace_back(&StagedCopy::serveHost, &staged);
  } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch): those that did start do all the work.
  }
  if (helpers.empty())
    return copyAlone(copy);
  const cudaError_t status = staged.serveDevice();
  for (std::thread &helper : helpers)
    helper.join();
  const std::lock_guard lock(idleRings().mutex);
  idleRings().rings.push_back(std::move(ring));
  return status;
}

cudaError_t copyToDevice(Address device, Address host, Interval bytes, bool mayHaveHoles) {
  return make({cudaMemcpyHostToDevice, host, device, footprintOf(bytes), mayHaveHoles});
}

cudaError_t copyToHost(Address host, Address device, const Footprint &footprint, Snapshot before) {
  return make({cudaMemcpyDeviceToHost, host, device, footprint, false, before});
}

void releaseStagingMemory() {
  const std::lock_guard lock(idleRings().mutex);
  idleRings().rings.clear();
}

} // namespace systole::detail
