#include "resident.h"

#include "../call/lifetime.h"
#include "../call/process.h"
#include "../call/stream.h"
#include "../call/strided_copy.h"
#include "../call/transfer.h"

#include <atomic>

namespace systole::detail {
namespace {

constexpr size_t kMaxMarkings = 64;

/// Stands in for the thread's stream while it lives.
class SideStream {
public:
  explicit SideStream(Site site) {
    cudaStream_t side = nullptr;
    checkCuda(site, cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking), "create", "a stream");
    systole_set_stream(side);
  }
  SideStream(const SideStream &) = delete;
  SideStream &operator=(const SideStream &) = delete;
  ~SideStream() {
    cudaStreamDestroy(systole_get_stream());
    systole_set_stream(own_);
  }

private:
  cudaStream_t own_ = systole_get_stream();
};

} // namespace

Resident::Resident(Site site, const char *name, Interval extent, Interval room)
    : name_(name), extent_(extent), room_(room), buffer_(site, name, leadOf(room.begin) + room.size()),
      shift_(buffer_.address() + leadOf(room.begin) - room.begin) {
  missing_.add(footprintOf(extent));
  waitForStream(site); // for what last used this memory, since other streams may use it next
  lastStream_ = currentStreamId(site);
  checkCuda(site, cudaEventCreateWithFlags(&lastUse_, cudaEventDisableTiming), "create an event for", name);
}

Resident::~Resident() {
  const OutsideCapture outside;
  cudaEventSynchronize(lastUse_); // The buffer may next serve a stream other than the one that used it last.
  cudaEventDestroy(lastUse_);
}

void Resident::sendToDevice(Site site, Interval bytes, bool mayHaveHoles) {
  if (!isCudaUp())
    return;
  const std::lock_guard lock(mutex_);
  for (const Footprint &absent : missing_.within(bytes)) {
    const Interval run = absent.hull();
    if (!written_.covers(absent)) {
      refuseCapture(site, name());
      followLastUse(site);
      waitForStream(site); // It may still write to a registered page, and the copy would take pageable memory at once.
      // One copy fills the gaps between written rows, which meanwhile wait elsewhere on the device.
      const Footprints newer = written_.within(run);
      const DeviceBuffer aside = newer.empty() ? DeviceBuffer() : DeviceBuffer(site, name(), run.size());
      copyOnDevice(site, aside.address() - run.begin, shift_, newer);
      upload(site, name(), shift_, 0, run, mayHaveHoles);
      updateSnapshot(site, run);
      version_ = 0;
      copyOnDevice(site, shift_, aside.address() - run.begin, newer);
      waitForStream(site);
    }
    missing_.remove(run);
  }
}

void Resident::preparePartialWrites(Site site, Address base, const Footprints &footprints, Index granule) {
  for (const Footprint &box : footprints) {
    const Footprint footprint = box.at(base);
    std::unique_lock lock(mutex_);
    if (!written_.covers(footprint) && !replayed_.covers(footprint)) {
      lock.unlock();
      sendToDevice(site, footprint.hull());
      lock.lock();
    } else if (!isCapturing(site)) {
      continue;
    }
    if (!snapshot_)
      takeSnapshot(site);
    snapshot_.granule = std::min(snapshot_.granule, granule);
  }
}

// It must outlast a graph, and be taken once and not each time that the graph runs.
void Resident::takeSnapshot(Site site) {
  std::optional<SideStream> side;
  if (isCapturing(site))
    side.emplace(site);
  snapshotBuffer_ = DeviceBuffer(site, name(), room_.size());
  snapshot_ = {snapshotBuffer_.address() - room_.begin, sizeof(std::uint64_t)};
  followLastUse(site);
  updateSnapshot(site, extent_);
  waitForStream(site);
}

void Resident::updateSnapshot(Site site, Interval bytes) {
  if (snapshot_)
    copyOnDevice(site, snapshot_.base, shift_, {footprintOf(bytes)});
  if (snapshot_.hasMarks)
    clearMarks(site, bytes);
}

void Resident::clearMarks(Site site, Interval bytes) {
  checkCuda(site, cudaMemsetAsync(byteAt(snapshot_.marks, bytes.begin), 0, bytes.size(), systole_get_stream()),
            "clear the marks of", name());
  markings_.clear();
}

bool Resident::takesMarks() {
  const std::lock_guard lock(mutex_);
  return snapshot_ && !isScratch;
}

// Like the snapshot, they must outlast a graph.
Address Resident::marksOf(Site site, Address host) {
  const std::lock_guard lock(mutex_);
  if (!snapshot_.hasMarks) {
    std::optional<SideStream> side;
    if (isCapturing(site))
      side.emplace(site);
    marksBuffer_ = DeviceBuffer(site, name(), leadOf(room_.begin) + room_.size());
    snapshot_.marks = marksBuffer_.address() + leadOf(room_.begin) - room_.begin;
    clearMarks(site, room_);
    waitForStream(site);
    snapshot_.hasMarks = true;
  }
  return snapshot_.marks + host;
}

bool Resident::hasMarksOf(const std::vector<std::uint64_t> &marking) {
  const std::lock_guard lock(mutex_);
  return std::find(markings_.begin(), markings_.end(), marking) != markings_.end();
}

void Resident::noteMarksOf(const std::vector<std::uint64_t> &marking) {
  const std::lock_guard lock(mutex_);
  if (markings_.size() == kMaxMarkings)
    markings_.pop_front();
  markings_.push_back(marking);
}

std::optional<std::uint64_t> Resident::version() {
  static auto &lastVersion = processWide<std::atomic<std::uint64_t>>("last version of a resident");
  const std::lock_guard lock(mutex_);
  if (!replayed_.all().empty() || !partlyReplayed_.all().empty())
    return std::nullopt;
  if (version_ == 0)
    version_ = ++lastVersion;
  return version_;
}

void Resident::bringToHost(Site site, Interval bytes) {
  const std::lock_guard lock(mutex_);
  for (const Footprint &footprint : replayed_.all())
    written_.add(footprint);
  for (const Footprint &footprint : partlyReplayed_.all())
    partlyWritten_.add(footprint);
  const Footprints newer = written_.within(bytes), partlyNewer = partlyWritten_.within(bytes);
  if (newer.empty() && partlyNewer.empty())
    return;
  if (isCudaUp()) {
    refuseCapture(site, name());
    followLastUse(site);
    download(site, name(), 0, shift_, newer, partlyNewer, snapshot_);
    updateSnapshot(site, hull(hull(newer), hull(partlyNewer)));
    waitForStream(site);
  } else {
    deliverRescued(site, newer, partlyNewer);
  }
  written_.remove(bytes);
  partlyWritten_.remove(bytes);
}

void Resident::rescue() noexcept {
  const std::lock_guard lock(mutex_);
  const Interval replayed = hull(hull(replayed_.all()), hull(partlyReplayed_.all()));
  const Interval newer = hull(replayed, hull(hull(written_.all()), hull(partlyWritten_.all())));
  int current = 0;
  if (newer.empty() || cudaGetDevice(&current) != cudaSuccess)
    return;
  const OutsideCapture outside;
  if (cudaSetDevice(device()) == cudaSuccess && currentContextId() == buffer_.context() &&
      (replayed.empty() ? cudaEventSynchronize(lastUse_) : cudaDeviceSynchronize()) == cudaSuccess) {
    rescued_ = {shift_, newer};
    rescuedSnapshot_ = snapshot_ ? Rescued(snapshot_.base, newer) : Rescued();
    rescuedMarks_ = snapshot_.hasMarks ? Rescued(snapshot_.marks, newer) : Rescued();
  }
  cudaSetDevice(current);
}

void Resident::deliverRescued(Site site, const Footprints &wholly, const Footprints &partly) {
  if (!rescued_ || (!partly.empty() && (!rescuedSnapshot_ || (snapshot_.hasMarks && !rescuedMarks_))))
    raiseError(site, "cannot copy out " + name_ + ": " + whyCudaIsDown());
  for (const Footprint &footprint : wholly)
    copyRuns(0, rescued_.base(), footprint, footprint.hull());
  for (const Footprint &footprint : partly)
    copyRuns(0, rescued_.base(), footprint, footprint.hull(),
             {rescuedSnapshot_.base(), snapshot_.granule, snapshot_.hasMarks, rescuedMarks_.base()});
  replayed_ = partlyReplayed_ = {}; // No graph can run any more.
}

void Resident::hostWrote(Interval bytes) {
  forgetUnwritten(bytes);
  const std::lock_guard lock(mutex_);
  written_.remove(bytes);
  partlyWritten_.remove(bytes);
}

void Resident::forgetUnwritten(Interval bytes) {
  const std::lock_guard lock(mutex_);
  missing_.add(footprintOf(intersection(bytes, extent_)));
}

// A graph cannot wait for an event outside it, nor anything outside for one of its events.
void Resident::beginUse(Site site) {
  const std::lock_guard lock(mutex_);
  if (!isCapturing(site))
    followLastUse(site);
}

void Resident::endUse(Site site, Address base, const Footprints &wholly, const Footprints &partly) {
  const std::lock_guard lock(mutex_);
  const bool capturing = isCapturing(site);
  if (!wholly.empty() || !partly.empty()) {
    rescued_ = {};
    version_ = 0;
  }
  for (const Footprint &box : partly)
    if (snapshot_)
      (capturing ? partlyReplayed_ : partlyWritten_).add(box.at(base));
  for (const Footprint &box : wholly) {
    const Footprint footprint = box.at(base);
    (capturing ? replayed_ : written_).add(footprint);
    if (footprint.rank == 0 && !capturing)
      missing_.remove(footprint.hull());
  }
  if (capturing)
    return;
  followLastUse(site); // Another thread may have used it meanwhile, and the one event must stand for both.
  checkCuda(site, cudaEventRecord(lastUse_, systole_get_stream()), "record an event for", name());
  lastStream_ = currentStreamId(site);
}

void Resident::extendTo(Interval extent) {
  for (const Interval added : {Interval{extent.begin, extent_.begin}, Interval{extent_.end, extent.end}})
    if (!added.empty())
      missing_.add(footprintOf(added));
  extent_ = extent;
}

void Resident::absorb(Site site, Resident &other) {
  other.followLastUse(site);
  copyOnDevice(site, shift_, other.shift_, {footprintOf(other.extent_)});
  if (other.snapshot_ && !snapshot_)
    takeSnapshot(site);
  if (snapshot_)
    copyOnDevice(site, snapshot_.base, other.snapshot_ ? other.snapshot_.base : other.shift_,
                 {footprintOf(other.extent_)});
  if (other.snapshot_)
    snapshot_.granule = std::min(snapshot_.granule, other.snapshot_.granule);
  waitForStream(site);
  for (const Footprint &footprint : other.partlyWritten_.all())
    partlyWritten_.add(footprint);
  missing_.remove(other.extent_);
  for (const Footprint &footprint : other.missing_.all())
    missing_.add(footprint);
  for (const Footprint &footprint : other.written_.all())
    written_.add(footprint);
}

void Resident::followLastUse(Site site) {
  if (currentStreamId(site) != lastStream_)
    checkCuda(site, cudaStreamWaitEvent(systole_get_stream(), lastUse_, 0), "wait for", name());
}

void Resident::copyOnDevice(Site site, Address targetShift, Address sourceShift, const Footprints &footprints) const {
  for (const Footprint &footprint : footprints)
    checkCuda(site, copyFootprint(targetShift, sourceShift, footprint, cudaMemcpyDeviceToDevice, systole_get_stream()),
              "move", name());
}

Resident *Residents::firstIn(Interval bytes) const {
  const auto found = byEnd_.upper_bound(bytes.begin);
  return found == byEnd_.end() || intersection(found->second->extent(), bytes).empty() ? nullptr : found->second.get();
}

Resident &Residents::add(std::unique_ptr<Resident> resident) {
  const Index end = resident->extent().end;
  return *(byEnd_[end] = std::move(resident));
}

std::unique_ptr<Resident> Residents::remove(const Resident &resident) {
  return std::move(byEnd_.extract(resident.extent().end).mapped());
}

} // namespace systole::detail
