// The second copy of an array, for kernels that cannot update it in place.
#include "state.h"
#include "strided_copy.h"

namespace systole {

using namespace detail;

namespace {

/// A copy keeps its original's address modulo a cache line, so that one tiling suits both.
constexpr Index kAlignment = 128;

} // namespace

void *Array::replaceBytes(bool reads) {
  ArrayState &array = *state_;
  const Interval span = array.span();
  if (!reads || span.empty())
    return deviceAddress();
  if (!array.mirror) {
    const auto lead = static_cast<Index>(addressOf(byteAt(array.device, span.begin)) % kAlignment);
    array.mirror = DeviceBuffer(call_->site, array.name, kAlignment + span.size());
    array.home = array.device;
    array.spare = addressOf(byteAt(array.mirror.address(), lead - span.begin));
    checkCuda(call_->site,
              cudaMemcpyAsync(byteAt(array.spare, span.begin), byteAt(array.home, span.begin), span.size(),
                              cudaMemcpyDefault, systole_get_stream()),
              "duplicate", array.name);
  }
  std::swap(array.device, array.spare);
  return deviceAddress();
}

void Call::settle() {
  for (ArrayState &array : state_->arrays) {
    if (!array.mirror)
      continue;
    if (array.device != array.home)
      for (const Footprint &footprint : array.written)
        checkCuda(state_->site,
                  copyFootprint(array.home, array.device, footprint, cudaMemcpyDefault, systole_get_stream()),
                  "restore", array.name);
    array.device = array.home;
    array.mirror = {};
  }
}

} // namespace systole
