// The second copy of an array, for kernels that cannot update it in place.
#include "state.h"
#include "strided_copy.h"

namespace systole {

using namespace detail;

namespace {

/// A copy keeps its original's address modulo a cache line, so that one tiling suits both.
constexpr Index kAlignment = 128;

Index copyBytesOf(const ArrayState &array) { return kAlignment + array.span().size(); }

/// The counterpart of the array's pointer.
Address placeIn(const DeviceBuffer &copy, const ArrayState &array) {
  const Index first = array.span().begin;
  const auto lead = static_cast<Index>(addressOf(byteAt(array.device, first)) % kAlignment);
  return addressOf(byteAt(copy.address(), lead - first));
}

void allocateMirror(Site site, ArrayState &array) {
  array.mirror = DeviceBuffer(site, array.name, copyBytesOf(array));
  array.home = array.device;
  array.spare = placeIn(array.mirror, array);
}

void duplicate(Site site, const ArrayState &array, const Footprint &footprint) {
  checkCuda(site, copyFootprint(array.spare, array.home, footprint, cudaMemcpyDefault, systole_get_stream()),
            "duplicate", array.name);
}

void startMirror(Site site, ArrayState &array) {
  if (!array.block) {
    allocateMirror(site, array);
    return duplicate(site, array, footprintOf(array.span()));
  }
  // Other arrays' rows lie between its own.
  if (!array.block->mirror)
    allocateMirror(site, *array.block);
  array.home = array.device;
  array.spare = addressOf(byteAt(array.block->spare, array.offsetInBlock));
  for (const Footprints *footprints : {&array.read, &array.written})
    for (const Footprint &footprint : *footprints)
      duplicate(site, array, footprint);
}

} // namespace

void *Array::replaceBytes(bool reads) {
  ArrayState &array = *state_;
  if (!reads || array.span().empty())
    return deviceAddress();
  if (array.spare == 0)
    startMirror(call_->site, array);
  std::swap(array.device, array.spare);
  return deviceAddress();
}

bool Array::reserveAside() {
  ArrayState &array = *state_;
  if (array.aside.bytes() < copyBytesOf(array))
    array.aside = DeviceBuffer::ifFree(call_->site, array.name, copyBytesOf(array));
  return static_cast<bool>(array.aside);
}

void *Array::asideAddress() const { return byteAt(placeIn(state_->aside, *state_), 0); }

void Call::settle() {
  for (ArrayState &array : state_->arrays)
    if (array.spare != 0 && array.device != array.home)
      for (const Footprint &footprint : array.declaredWrites())
        checkCuda(state_->site,
                  copyFootprint(array.home, array.device, footprint, cudaMemcpyDefault, systole_get_stream()),
                  "restore", array.name);
  for (ArrayState &array : state_->arrays)
    if (std::exchange(array.spare, 0) != 0) {
      array.device = array.home;
      array.mirror = {};
    }
}

} // namespace systole
