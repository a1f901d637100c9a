// The second copy of an array, for kernels that cannot update it in place.
#include "state.h"
#include "strided_copy.h"

namespace systole {

using namespace detail;

namespace {

/// A copy keeps its original's address modulo a cache line, so that one tiling suits both.
constexpr Index kAlignment = 128;

void allocateMirror(Site site, ArrayState &array) {
  const Interval span = array.span();
  const auto lead = static_cast<Index>(addressOf(byteAt(array.device, span.begin)) % kAlignment);
  array.mirror = DeviceBuffer(site, array.name, kAlignment + span.size());
  array.home = array.device;
  array.spare = addressOf(byteAt(array.mirror.address(), lead - span.begin));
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

void Call::settle() {
  for (ArrayState &array : state_->arrays)
    if (array.spare != 0 && array.device != array.home)
      for (const Footprint &footprint : array.written)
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
