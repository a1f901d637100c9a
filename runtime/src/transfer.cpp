#include "transfer.h"

#include "strided_copy.h"

namespace systole::detail {
namespace {

/// The widest load. A copy keeps its original's address modulo this, so that both are aligned alike.
constexpr Address kAlignment = 16;

} // namespace

void copyIn(Site site, ArrayState &array) {
  const Interval span = array.span();
  if (array.buffered.contains(span))
    return;
  const auto lead = static_cast<Index>(addressOf(byteAt(array.pointer, span.begin)) % kAlignment);
  array.buffer.reset(); // before its successor is allocated, so that the two need not fit together
  array.buffer = allocate(site, array.name, lead + span.size());
  array.buffered = span;
  array.device = addressOf(byteAt(addressOf(array.buffer.get()), lead - span.begin));

  const Interval needed = hull(array.needed, array.surveyed);
  if (needed.empty())
    return;
  trace(site, "copy-in %s, %" PRId64 " bytes", array.name, needed.size());
  checkCuda(site,
            cudaMemcpyAsync(byteAt(array.device, needed.begin), byteAt(array.pointer, needed.begin), needed.size(),
                            cudaMemcpyHostToDevice, systole_get_stream()),
            "copy in", array.name);
}

void copyOut(Site site, const ArrayState &array) {
  Index bytes = 0;
  for (const Footprint &footprint : array.written) {
    checkCuda(site, copyToHost(array.pointer, array.device, footprint, systole_get_stream()), "copy out", array.name);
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
