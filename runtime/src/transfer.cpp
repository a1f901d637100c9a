#include "transfer.h"

#include "strided_copy.h"

#include <cstring>

namespace systole::detail {
namespace {

/// The widest load. A copy keeps its original's address modulo this, so that both are aligned alike.
constexpr Address kAlignment = 16;

void upload(Site site, const ArrayState &array, Interval bytes) {
  if (bytes.empty())
    return;
  trace(site, "copy-in %s, %" PRId64 " bytes", array.name, bytes.size());
  checkCuda(site,
            cudaMemcpyAsync(byteAt(array.device, bytes.begin), byteAt(array.pointer, bytes.begin), bytes.size(),
                            cudaMemcpyHostToDevice, systole_get_stream()),
            "copy in", array.name);
}

} // namespace

void copyIn(Site site, ArrayState &array) {
  const Interval span = array.span(), old = array.buffered;
  if (old.contains(span))
    return;
  const auto lead = static_cast<Index>(addressOf(byteAt(array.pointer, span.begin)) % kAlignment);
  const DeviceBuffer oldBuffer = std::exchange(array.buffer, allocate(site, array.name, lead + span.size()));
  const Address oldDevice =
      std::exchange(array.device, addressOf(byteAt(addressOf(array.buffer.get()), lead - span.begin)));
  array.buffered = span;
  if (old.empty())
    return upload(site, array, hull(array.needed, array.surveyed));

  checkCuda(site,
            cudaMemcpyAsync(byteAt(array.device, old.begin), byteAt(oldDevice, old.begin), old.size(),
                            cudaMemcpyDeviceToDevice, systole_get_stream()),
            "move", array.name);
  upload(site, array, {span.begin, old.begin});
  upload(site, array, {old.end, span.end});
  waitForStream(site); // before the old buffer goes
}

void deliver(Site site, const Handback &handback) {
  char *variable = byteAt(handback.variable, 0);
  if (handback.memory != Memory::Device) {
    std::memcpy(variable, handback.value, handback.bytes);
    return;
  }
  trace(site, "copy-in %s, %" PRId64 " bytes", handback.name, handback.bytes);
  checkCuda(site,
            cudaMemcpyAsync(variable, handback.value, handback.bytes, cudaMemcpyHostToDevice, systole_get_stream()),
            "store", handback.name);
  waitForStream(site);
}

void copyOut(Site site, const ArrayState &array) {
  Index bytes = 0;
  for (const Footprint &footprint : array.written) {
    checkCuda(site, copyFootprint(array.pointer, array.device, footprint, cudaMemcpyDeviceToHost, systole_get_stream()),
              "copy out", array.name);
    bytes += footprint.bytes();
  }
  if (bytes != 0)
    trace(site, "copy-out %s, %" PRId64 " bytes", array.name, bytes);
}

void fetch(Site site, const char *name, void *host, const void *device, Index bytes) {
  checkCuda(site, cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, systole_get_stream()), "read", name);
  waitForStream(site);
}

void waitForStream(Site site) { checkCuda(site, cudaStreamSynchronize(systole_get_stream()), "finish", "the region"); }

} // namespace systole::detail
