#include "transfer.h"

#include "pinned_page.h"
#include "staging.h"
#include "stream.h"

#include <cerrno>
#include <cstring>

namespace systole::detail {

namespace {

/// Whether no page fits between its runs.
bool isSolid(const Footprint &footprint) {
  Index reach = footprint.runBytes;
  for (int i = 0; i < footprint.rank; reach += (footprint.axes[i].count - 1) * footprint.axes[i].stride, ++i)
    if (footprint.axes[i].stride - reach >= kPageBytes)
      return false;
  return true;
}

} // namespace

bool mayHaveHoles(const ArrayState &array) {
  const Interval span = array.span();
  if (array.isPatchy)
    return true;
  Index reached = span.begin;
  for (Index before = reached - 1; before < reached && reached < span.end;) {
    before = reached;
    for (const Footprints *footprints : {&array.read, &array.written})
      for (const Footprint &footprint : *footprints)
        if (footprint.offset - reached < kPageBytes && isSolid(footprint))
          reached = std::max(reached, footprint.hull().end);
  }
  return reached < span.end;
}

void upload(Site site, const char *name, Address device, Address host, Interval bytes, bool mayHaveHoles) {
  if (bytes.empty())
    return;
  trace(site, "copy-in %s, %" PRId64 " bytes", name, bytes.size());
  if (char first = 0; mayHaveHoles) // Only here can a system that forbids such reads be named as the cause.
    readWhatExists(site, name, &first, byteAt(host, bytes.begin), 1);
  checkCuda(site, copyToDevice(device, host, bytes, mayHaveHoles), "copy in", name);
}

void download(Site site, const char *name, Address host, Address device, const Footprints &wholly,
              const Footprints &partly, Snapshot before) {
  Index bytes = 0;
  for (const Footprints *footprints : {&wholly, &partly})
    for (const Footprint &footprint : *footprints) {
      checkCuda(site, copyToHost(host, device, footprint, footprints == &partly ? before : Snapshot{}), "copy out",
                name);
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
    return upload(site, array.name, array.device, array.pointer, hull(array.needed, array.inspected),
                  mayHaveHoles(array));

  checkCuda(site,
            cudaMemcpyAsync(byteAt(array.device, old.begin), byteAt(oldDevice, old.begin), old.size(),
                            cudaMemcpyDeviceToDevice, systole_get_stream()),
            "move", array.name);
  upload(site, array.name, array.device, array.pointer, {span.begin, old.begin}, true);
  upload(site, array.name, array.device, array.pointer, {old.end, span.end}, true);
}

void allocateTemporary(Site site, ArrayState &array) {
  if (array.block) {
    array.device = addressOf(byteAt(array.block->device, array.offsetInBlock));
    return;
  }
  const Index lead = array.declared.begin & 255;
  array.buffer = DeviceBuffer(site, array.name, lead + array.declared.size());
  array.device = addressOf(byteAt(array.buffer.address(), lead - array.declared.begin));
}

void takeSnapshot(Site site, ArrayState &array) {
  const Interval bytes = hull(array.partlyWritten);
  if (bytes.empty() || array.kind == Array::Scratch)
    return;
  const DeviceBuffer earlier = std::exchange(array.before, DeviceBuffer(site, array.name, bytes.size()));
  const Interval kept = std::exchange(array.beforeBytes, bytes);
  const auto copy = [&](Interval part, const void *from) {
    checkCuda(site,
              cudaMemcpyAsync(byteAt(array.before.address(), part.begin - bytes.begin), from, part.size(),
                              cudaMemcpyDeviceToDevice, systole_get_stream()),
              "duplicate", array.name);
  };
  copy(bytes, byteAt(array.device, bytes.begin));
  if (earlier) // A survey has widened it, and kernels may have run.
    copy(kept, earlier.get());
}

void copyOut(Site site, const ArrayState &array) {
  const Snapshot before{array.before.address() - hull(array.partlyWritten).begin,
                        granuleOf(array.pointer, array.element.bytes)};
  download(site, array.name, array.pointer, array.device, array.whollyWrittenParts(), array.partlyWritten, before);
}

Interval allocatedPartOf(Site site, ArrayState &array) {
  if (array.isTemporary())
    return array.span();
  if (!array.allocated) {
    const Interval possible =
        array.maybeReadAnywhere ? Interval{-kMaxOffset, kMaxOffset} : hull(array.span(), hull(array.maybeRead));
    const Index anchor = array.anchor();
    array.allocated =
        array.certain.contains(possible)
            ? array.certain
            : hull(array.certain, allocatedAround(site, array.pointer, anchor, hull(possible, {anchor, anchor + 1})));
  }
  return *array.allocated;
}

void padIfShort(Site site, ArrayState &array) {
  const Interval there = allocatedPartOf(site, array), padded = hull(array.span(), there);
  if (there.contains(padded))
    return;
  const Index lead = leadOf(addressesOf(array.pointer, padded).begin);
  array.buffer = DeviceBuffer(site, array.name, lead + padded.size());
  array.device = addressOf(byteAt(array.buffer.address(), lead - padded.begin));
  checkCuda(site,
            cudaMemcpyAsync(byteAt(array.device, there.begin), byteAt(array.pointer, there.begin), there.size(),
                            cudaMemcpyDefault, systole_get_stream()),
            "duplicate", array.name);
}

bool readWhatExists(Site site, const char *name, void *to, const void *from, Index bytes) {
  const Index copied = copyReadable(to, from, bytes);
  if (copied < 0)
    raiseError(site, "cannot read " + quoted(name) + ": process_vm_readv: " + std::strerror(errno));
  return copied == bytes;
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
