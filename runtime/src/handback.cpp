#include "handback.h"

#include "residence.h"
#include "stream.h"
#include "transfer.h"

#include <cstring>

namespace systole::detail {
namespace {

/// Gaps up to this many bytes cost less to copy than to close.
constexpr Index kCheapBytes = 4096;

bool crossesToHost(const Handback &handback) { return handback.temporary && handback.memory != Memory::Device; }

void storeOnDevice(Site site, const Handback &handback, void *target) {
  const void *value = handback.temporary ? byteAt(handback.temporary->device, handback.offset) : handback.value;
  checkCuda(site, cudaMemcpyAsync(target, value, handback.element.bytes, cudaMemcpyDefault, systole_get_stream()),
            "store", handback.name);
}

} // namespace

// In one copy: straight from their array if they lie close together in it, or else packed first.
void fetchResults(const CallState &call) {
  const Handback *first = nullptr;
  Interval all;
  Index packedBytes = 0;
  bool scattered = false;
  for (const Handback &handback : call.handbacks)
    if (crossesToHost(handback)) {
      first = first ? first : &handback;
      scattered |= handback.temporary != first->temporary;
      all = hull(all, {handback.offset, handback.offset + handback.element.bytes});
      packedBytes += handback.element.bytes;
    }
  if (!first)
    return;
  scattered |= all.size() > packedBytes + kCheapBytes;
  const auto forEachResult = [&](const auto &action) {
    Index packedAt = 0;
    for (const Handback &handback : call.handbacks)
      if (crossesToHost(handback))
        action(handback,
               scattered ? std::exchange(packedAt, packedAt + handback.element.bytes) : handback.offset - all.begin);
  };

  DeviceBuffer packed;
  if (scattered) {
    packed = DeviceBuffer(call.site, "results", packedBytes);
    forEachResult(
        [&](const Handback &handback, Index at) { storeOnDevice(call.site, handback, byteAt(packed.address(), at)); });
  }
  std::vector<char> values(scattered ? packedBytes : all.size());
  trace(call.site, "copy-out %s%s, %zu bytes", first->name, packedBytes > first->element.bytes ? " and others" : "",
        values.size());
  fetch(call.site, first->name, values.data(), scattered ? packed.get() : byteAt(first->temporary->device, all.begin),
        static_cast<Index>(values.size()));
  forEachResult([&](const Handback &handback, Index at) {
    std::memcpy(byteAt(handback.variable, 0), &values[at], handback.element.bytes);
  });
}

void deliverHandbacks(const CallState &call) {
  for (const Handback &handback : call.handbacks) {
    char *variable = byteAt(handback.variable, 0);
    if (handback.memory != Memory::Device) {
      if (!handback.temporary)
        std::memcpy(variable, handback.value, handback.element.bytes);
      hostWrote(call, addressesOf(handback.variable, handback.bytes()));
      continue;
    }
    if (!handback.temporary)
      refuseCapture(call.site, handback.name);
    storeOnDevice(call.site, handback, variable);
    if (!handback.temporary) {
      trace(call.site, "copy-in %s, %" PRId64 " bytes", handback.name, handback.element.bytes);
      waitForStream(call.site);
    }
  }
}

} // namespace systole::detail
