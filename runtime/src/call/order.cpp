#include "order.h"

#include "host_memory.h"

namespace systole::detail {
namespace {

/// Nothing else joins the stream before the call's own work does, so one wait serves all.
void catchUp(CallState &call) {
  if (!std::exchange(call.hasCaughtUp, true))
    waitForStream(call.site);
}

/// A program may have registered only some of its pages.
bool isPartlyPinned(Site site, const ArrayState &array) {
  const Interval bytes = array.addresses();
  bool isPinned = array.pinned != 0;
  for (Index page = (bytes.begin | (kPageBytes - 1)) + 1; page < bytes.end && !isPinned; page += kPageBytes)
    isPinned = whereaboutsOf(site, array.name, byteAt(0, page)).onDevice != nullptr;
  return isPinned;
}

/// A graph must read pinned weights each time that it runs, so its kernels read them where they are.
void awaitWeights(CallState &call, ArrayState &array) {
  if (!isCapturing(call.site))
    return catchUp(call);
  for (const Index end : {array.span().begin, array.span().end - 1})
    if (!array.pinned || !whereaboutsOf(call.site, array.name, byteAt(array.pointer, end)).onDevice)
      refuseCapture(call.site, array.name);
  array.isSpeculative = false; // All of it exists.
  array.memory = Memory::Managed;
  array.device = array.pinned;
}

} // namespace

void awaitScalar(CallState &call, const char *name, Whereabouts where) {
  if (!where.onDevice || where.memory == Memory::Device)
    return;
  if (isCapturing(call.site))
    raiseError(call.site, "cannot capture this in a graph, because the host must use " + quoted(name) +
                              " now, and in " + (where.memory == Memory::Managed ? "managed" : "pinned") +
                              " memory the graph could change it later; use a local copy of it in the region");
  catchUp(call);
}

void awaitArrays(CallState &call) {
  for (ArrayState &array : call.arrays)
    if (array.copied() && !array.needed.empty() && !isCapturing(call.site)) // Any of its pages may be registered.
      catchUp(call);
    else if (array.kind == Array::Weights && array.onHost() && !array.span().empty() &&
             isPartlyPinned(call.site, array))
      awaitWeights(call, array);
}

void awaitOriginal(CallState &call) {
  const auto isShared = [](const ArrayState &array) { return array.pinned || array.memory == Memory::Managed; };
  // A stream that cannot be waited for is an error only where the order is known to matter.
  if (!whyStreamIsUnusable() || std::any_of(call.arrays.begin(), call.arrays.end(), isShared))
    waitForStream(call.site);
}

bool awaitHostAccess(Site site, Interval bytes) {
  if (kEverywhere.size() != bytes.size() && !whereaboutsOf(site, "an element", byteAt(0, bytes.begin)).onDevice)
    return false;
  if (!whyStreamIsUnusable() && !isCapturing(site))
    waitForStream(site);
  return true;
}

} // namespace systole::detail
