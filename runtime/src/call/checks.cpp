#include "checks.h"

#include "original.h"
#include "overlap.h"

#include <cstring>

namespace systole::detail {
namespace {

bool writesTo(const ArrayState &output, Address base, const Footprint &footprint) {
  return std::any_of(output.written.begin(), output.written.end(),
                     [&](const Footprint &written) { return mayOverlap(output.pointer, written, base, footprint); });
}

bool writesTo(const ArrayState &output, Address base, const Footprints &footprints) {
  return std::any_of(footprints.begin(), footprints.end(),
                     [&](const Footprint &footprint) { return writesTo(output, base, footprint); });
}

bool runsInPlace(const CallState &call, const ArrayState &output, const ArrayState &input) {
  return output.pointer == input.pointer && output.element.bytes == input.element.bytes &&
         std::find(call.inPlace.begin(), call.inPlace.end(), std::pair(&output, &input)) != call.inPlace.end();
}

bool writesToPossibleReads(const CallState &call, const ArrayState &output, const ArrayState &input) {
  if (&output == &input || output.written.empty() || output.isTemporary() || runsInPlace(call, output, input))
    return false;
  if (input.allocated && (input.allocated->empty() || !writesTo(output, input.pointer, footprintOf(*input.allocated))))
    return false;
  return input.maybeReadAnywhere ? output.memory == input.memory : writesTo(output, input.pointer, input.maybeRead);
}

bool conflicts(const CallState &call, const ArrayState &output, const ArrayState &other) {
  if (writesTo(output, other.pointer, other.written))
    return true;
  if (runsInPlace(call, output, other))
    return false;
  return writesTo(output, other.pointer, other.read) ||
         (!other.mayReadUndeclared() && writesToPossibleReads(call, output, other));
}

// Pointers from one table, such as buffers[0] and buffers[1], share a name.
void failOverlap(CallState &call, const char *written, const char *other) {
  call.fail(quoted(written) + " is written and overlaps " +
            (std::strcmp(written, other) == 0 ? "something else of that name" : quoted(other)));
}

void checkLiveOut(CallState &call, const LiveOut &liveOut) {
  const auto check = [&](const char *name, Address base, const Footprint &footprint) {
    if (mayOverlap(liveOut.variable, {0, liveOut.element.bytes}, base, footprint))
      failOverlap(call, liveOut.name, name);
  };
  for (const ArrayState &array : call.arrays)
    for (const auto *footprints : {&array.read, &array.maybeRead, &array.written})
      for (const Footprint &footprint : *footprints)
        if (!array.isTemporary())
          check(array.name, array.pointer, footprint);
  bool ownIsLeft = liveOut.wasLoaded;
  for (const LoadedValue &value : call.loaded)
    if (value.object + value.bytes.offset != liveOut.variable || !std::exchange(ownIsLeft, false))
      check(value.name, value.object, value.bytes);
  for (const LiveOut &other : call.liveOuts)
    if (&other != &liveOut)
      check(other.name, other.variable, {0, other.element.bytes});
}

} // namespace

void checkOverlaps(CallState &call) {
  for (const LiveOut &liveOut : call.liveOuts)
    checkLiveOut(call, liveOut);
  for (const ArrayState &output : call.arrays) {
    if (output.written.empty() || output.isTemporary())
      continue;
    for (const ArrayState &other : call.arrays)
      if (&other != &output && !other.isTemporary() && conflicts(call, output, other))
        return failOverlap(call, output.name, other.name);
    for (const LoadedValue &value : call.loaded)
      if (writesTo(output, value.object, value.bytes))
        return failOverlap(call, output.name, value.name);
  }
}

void checkInspection(CallState &call, const ArrayState &array) {
  if (array.span().empty())
    return;
  const Footprint found{array.span().begin, array.span().size()};
  for (const ArrayState &output : call.arrays)
    if (writesToPossibleReads(call, output, array) && writesTo(output, array.pointer, found))
      return failOverlap(call, output.name, array.name);
}

bool mayReadWritten(const CallState &call, const ArrayState &array) {
  return std::any_of(call.arrays.begin(), call.arrays.end(),
                     [&](const ArrayState &output) { return writesToPossibleReads(call, output, array); });
}

std::optional<std::string> obstacleToOriginal(const CallState &call) {
  for (const ArrayState &array : call.arrays) {
    if (array.memory == Memory::Device && !array.isTemporary())
      return quoted(array.name) + " is in device memory";
    if ((array.memory == Memory::Managed || array.resident) && call.computed && !array.written.empty())
      return quoted(array.name) + (array.resident ? " is resident" : " is in managed memory") +
             " and may already have changed";
  }
  for (const LoadedValue &value : call.loaded)
    if (value.memory == Memory::Device)
      return quoted(value.name) + " is in device memory";
  for (const LiveOut &liveOut : call.liveOuts)
    if (liveOut.memory == Memory::Device)
      return quoted(liveOut.name) + " is in device memory";
  return std::nullopt;
}

bool mayProceed(CallState &call) {
  if (!call.failure)
    return true;
  if (const std::optional<std::string> obstacle =
          isCapturing(call.site) ? "the stream is being captured" : obstacleToOriginal(call))
    raiseError(call.site, *call.failure + "; the original loop cannot run instead, because " + *obstacle);
  warn(call.site, *call.failure + "; running the original loop on the host");
  trace(call.site, "fallback (%s)", call.failure->c_str());
  prepareFallback(call);
  return false;
}

} // namespace systole::detail
