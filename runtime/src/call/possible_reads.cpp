#include "possible_reads.h"

#include "../residency/implicit_scope.h"
#include "../residency/residence.h"
#include "checks.h"
#include "overlap.h"
#include "scatter.h"
#include "transfer.h"

namespace systole::detail {
namespace {

/// A survey's wait takes about as long as a copy of this much.
constexpr Index kHarmlessBytes = 256 << 10;

void keepWithinObject(ArrayState &array) {
  if (!array.objectBytes)
    return;
  const Interval object = {0, std::clamp<Index>(*array.objectBytes, 0, kMaxOffset)};
  Footprints possible = std::exchange(array.maybeRead, Footprints(array.maybeRead.get_allocator()));
  if (std::exchange(array.maybeReadAnywhere, false) && !object.empty())
    possible.assign(1, footprintOf(object));
  for (const Footprint &footprint : possible)
    clip(footprint, object, array.maybeRead);
}

/// All of a scattered array's span counts as written.
bool meetsAnother(const CallState &call, const ArrayState &array, Interval bytes) {
  const auto meets = [&](Address base, const Footprint &other) {
    return mayOverlap(array.pointer, footprintOf(bytes), base, other);
  };
  bool met = false;
  for (const ArrayState &other : call.arrays)
    for (const Footprints *footprints : {&other.read, &other.maybeRead, &other.written})
      for (const Footprint &footprint : *footprints)
        met |= &other != &array && !other.isTemporary() && meets(other.pointer, footprint);
  for (const LoadedValue &value : call.loaded)
    met |= meets(value.object, value.bytes);
  return met;
}

/// A small input can be copied at each call instead, which is worth it for nests that would otherwise not fuse.
bool mayStayOutOfScope(const CallState &call, const ArrayState &array, Interval span) {
  return array.refusesSurvey && array.written.empty() && !array.isScattered && span.size() <= kHarmlessBytes &&
         !call.step && !call.replaying;
}

bool mayCopy(const CallState &call, const ArrayState &array, Interval span) {
  if (const InDataScopes held = partInDataScopes(addressesOf(array.pointer, span)); held != InDataScopes::None)
    return held == InDataScopes::All;
  const Interval bytes = addressesOf(array.pointer, span);
  const Resident *kept = call.scope ? call.scope->residents.firstIn(bytes) : nullptr;
  if (kept && kept->extent().contains(bytes)) // as after an exchange of ghost cells
    return true;
  Index declared = kHarmlessBytes;
  for (const ArrayState &other : call.arrays)
    declared += other.declared.size();
  // An implicit scope would keep the bytes past the array's end, and is not told when another object is made there.
  return (!call.scope || array.objectBytes || mayStayOutOfScope(call, array, span)) &&
         span.size() - array.declared.size() <= declared;
}

void cover(CallState &call, ArrayState &array) {
  if (!array.mayReadUndeclared() || array.isTemporary() || array.pointer == 0 ||
      (array.maybeReadAnywhere && array.isScattered))
    return;
  Interval possible = hull(array.maybeRead);
  if (array.memory != Memory::Host && (!possible.empty() || mayReadWritten(call, array)))
    possible = intersection(possible, allocatedPartOf(call.site, array));
  const Interval span = hull(array.declared, possible);
  if (possible.empty() || mayReadWritten(call, array) || (array.isScattered && meetsAnother(call, array, span)) ||
      (array.memory == Memory::Host && (array.maybeReadAnywhere || !mayCopy(call, array, span))))
    return;
  array.staysOutOfScope = !array.objectBytes && mayStayOutOfScope(call, array, span);
  array.declared = span;
  array.needed = hull(array.needed, possible);
  coverSpan(array);
}

} // namespace

void coverPossibleReads(CallState &call) {
  for (ArrayState &array : call.arrays)
    keepWithinObject(array);
  // What a scatter may write decides whether the others overlap an output.
  for (const bool isScattered : {true, false})
    for (ArrayState &array : call.arrays)
      if (array.isScattered == isScattered)
        cover(call, array);
}

bool needsSurvey(const CallState &call, const ArrayState &array) {
  return array.mayReadUndeclared() && !array.isTemporary() &&
         (array.isScattered || (array.memory == Memory::Host && !array.isWhollyResident) ||
          mayReadWritten(call, array));
}

} // namespace systole::detail
