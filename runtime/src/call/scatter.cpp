#include "scatter.h"

#include "../verify/verification.h"
#include "checks.h"
#include "observer.h"

namespace systole::detail {

bool coverSpan(ArrayState &array) {
  const Interval span = array.span(), old = array.scattered;
  if (!array.isScattered || span.empty() || old.contains(span))
    return false;
  array.scattered = span;
  for (const Interval added :
       {old.empty() ? span : Interval{span.begin, old.begin}, old.empty() ? Interval{} : Interval{old.end, span.end}}) {
    if (added.empty())
      continue;
    array.partlyWritten.push_back(footprintOf(added));
    array.written.push_back(footprintOf(added));
    ++array.scatteredParts;
    if (const Index size = array.element.bytes; Verification::isRequested())
      array.partlyWrittenBoxes.push_back({{added.begin / size, added.end / size - 1, size}});
  }
  return true;
}

bool coverSurveyedSpan(CallState &call, ArrayState &array) {
  const bool wasTouched = !array.scattered.empty();
  if (!coverSpan(array))
    return false;
  // These set the old values of what is written aside before the first kernel.
  if (Observer::current || (call.computed && ((array.resident && wasTouched) || call.verification)))
    call.fail("a scattered write moves beyond the part of " + quoted(array.name) +
              " that the region's other loops use");
  checkOverlaps(call);
  for (const ArrayState &other : call.arrays)
    if (!other.inspected.empty())
      checkInspection(call, other);
  return true;
}

} // namespace systole::detail
