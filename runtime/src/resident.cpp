#include "resident.h"

#include "stream.h"
#include "strided_copy.h"
#include "transfer.h"

namespace systole::detail {

Resident::Resident(Site site, const char *name, Interval extent, Interval room)
    : name_(name), extent_(extent), room_(room), buffer_(site, name, leadOf(room.begin) + room.size()),
      shift_(buffer_.address() + leadOf(room.begin) - room.begin) {
  missing_.add(footprintOf(extent));
  waitForStream(site); // for what last used this memory, since other streams may use it next
  lastStream_ = currentStreamId(site);
  checkCuda(site, cudaEventCreateWithFlags(&lastUse_, cudaEventDisableTiming), "create an event for", name);
}

Resident::~Resident() {
  cudaEventSynchronize(lastUse_); // The buffer may next serve a stream other than the one that used it last.
  cudaEventDestroy(lastUse_);
}

void Resident::sendToDevice(Site site, Interval bytes) {
  const std::lock_guard lock(mutex_);
  for (const Footprint &absent : missing_.within(bytes)) {
    const Interval run = absent.hull();
    if (!written_.covers(absent)) {
      refuseCapture(site, name());
      followLastUse(site);
      // One copy fills the gaps between written rows, which meanwhile wait elsewhere on the device.
      const Footprints newer = written_.within(run);
      const DeviceBuffer aside = newer.empty() ? DeviceBuffer() : DeviceBuffer(site, name(), run.size());
      copyOnDevice(site, aside.address() - run.begin, shift_, newer);
      upload(site, name(), shift_, 0, run);
      copyOnDevice(site, shift_, aside.address() - run.begin, newer);
      waitForStream(site);
    }
    missing_.remove(run);
  }
}

void Resident::fillIn(Site site, const Footprint &footprint) {
  if (const std::lock_guard lock(mutex_); written_.covers(footprint) || replayed_.covers(footprint))
    return;
  sendToDevice(site, footprint.hull());
}

void Resident::bringToHost(Site site, Interval bytes) {
  const std::lock_guard lock(mutex_);
  for (const Footprint &footprint : replayed_.all())
    written_.add(footprint);
  const Footprints newer = written_.within(bytes);
  if (newer.empty())
    return;
  refuseCapture(site, name());
  followLastUse(site);
  download(site, name(), 0, shift_, newer);
  waitForStream(site);
  written_.remove(bytes);
}

void Resident::hostWrote(Interval bytes) {
  forgetUnwritten(bytes);
  const std::lock_guard lock(mutex_);
  written_.remove(bytes);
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

void Resident::endUse(Site site, Address base, const Footprints &written) {
  const std::lock_guard lock(mutex_);
  const bool capturing = isCapturing(site);
  for (const Footprint &box : written) {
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
  waitForStream(site);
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
