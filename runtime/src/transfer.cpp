#include "transfer.h"

#include "pinned_page.h"
#include "staging.h"
#include "stream.h"

#include <cstring>

namespace systole::detail {

void upload(Site site, const char *name, Address device, Address host, Interval bytes) {
  if (bytes.empty())
    return;
  trace(site, "copy-in %s, %" PRId64 " bytes", name, bytes.size());
  checkCuda(site, copyToDevice(device, host, bytes), "copy in", name);
}

void download(Site site, const char *name, Address host, Address device, const Footprints &footprints) {
  Index bytes = 0;
  for (const Footprint &footprint : footprints) {
    checkCuda(site, copyToHost(host, device, footprint), "copy out", name);
    bytes += footprint.bytes();
  }
  if (bytes != 0)
    trace(site, "copy-out %s, %" PRId64 " bytes", name, bytes);
}

void copyIn(Site site, ArrayState &array) {
  const Interval span = array.span(), old = array.buffered;
  if (old.contains(span))
    return;
  refuseCapture(site, array.name);
  const Index lead = leadOf(addressesOf(array.pointer, span).begin);
  const DeviceBuffer oldBuffer = std::exchange(array.buffer, DeviceBuffer(site, array.name, lead + span.size()));
  const Address oldDevice = std::exchange(array.device, addressOf(byteAt(array.buffer.address(), lead - span.begin)));
  array.buffered = span;
  if (old.empty())
    return upload(site, array.name, array.device, array.pointer, hull(array.needed, array.surveyed));

  checkCuda(site,
            cudaMemcpyAsync(byteAt(array.device, old.begin), byteAt(oldDevice, old.begin), old.size(),
                            cudaMemcpyDeviceToDevice, systole_get_stream()),
            "move", array.name);
  upload(site, array.name, array.device, array.pointer, {span.begin, old.begin});
  upload(site, array.name, array.device, array.pointer, {old.end, span.end});
}

void fetch(Site site, const char *name, void *host, const void *device, Index bytes) {
  refuseCapture(site, name);
  const PinnedPage page;
  void *landing = bytes <= PinnedPage::bytes() ? page.get() : host;
  checkCuda(site, cudaMemcpyAsync(landing, device, bytes, cudaMemcpyDeviceToHost, systole_get_stream()), "read", name);
  waitForStream(site);
  std::memmove(host, landing, bytes);
}

} // namespace systole::detail
