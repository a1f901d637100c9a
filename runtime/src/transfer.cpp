#include "transfer.h"

#include "stream.h"
#include "strided_copy.h"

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
  const DeviceBuffer oldBuffer = std::exchange(array.buffer, DeviceBuffer(site, array.name, lead + span.size()));
  const Address oldDevice = std::exchange(array.device, addressOf(byteAt(array.buffer.address(), lead - span.begin)));
  array.buffered = span;
  if (old.empty())
    return upload(site, array, hull(array.needed, array.surveyed));

  checkCuda(site,
            cudaMemcpyAsync(byteAt(array.device, old.begin), byteAt(oldDevice, old.begin), old.size(),
                            cudaMemcpyDeviceToDevice, systole_get_stream()),
            "move", array.name);
  upload(site, array, {span.begin, old.begin});
  upload(site, array, {old.end, span.end});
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

} // namespace systole::detail
