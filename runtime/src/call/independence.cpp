// Whether two cells of a wall touch one element.
#include "overlap.h"
#include "state.h"

namespace systole {

using namespace detail;

namespace {

/// Some of the cells of a Walk.
struct Steps {
  Index origin;
  std::array<Range, kMaxAxes> ranges;
  size_t count;

  explicit Steps(const Walk &walk) : origin(walk.origin), ranges(), count(walk.box.size()) {
    std::copy(walk.box.begin(), walk.box.end(), ranges.begin());
  }
  void keepFirst(size_t axis) { ranges[axis].last = ranges[axis].first; }
  /// The first along an axis, or else all the others.
  Steps part(size_t axis, bool isFirst) const {
    Steps some = *this;
    if (isFirst)
      some.keepFirst(axis);
    else
      ++some.ranges[axis].first;
    return some;
  }
};

bool mayMeet(const Steps &a, const Steps &b, Index bytes) {
  const std::optional<Footprint> one = footprintOf(a.ranges.data(), a.count, bytes),
                                 other = footprintOf(b.ranges.data(), b.count, bytes);
  constexpr Index kBase = kMaxOffset; // Addresses have no sign.
  const auto isNear = [](const Steps &steps) { return steps.origin > -kMaxOffset && steps.origin < kMaxOffset; };
  return !one || !other || !isNear(a) || !isNear(b) || mayOverlap(kBase + a.origin, *one, kBase + b.origin, *other);
}

/// Along an axis with one stride for both, only the distance between the cells matters. It is zero along each in turn.
bool mayMeetInOtherCell(Steps a, Steps b, Index bytes, int serialLoops) {
  if (!mayMeet(a, b, bytes))
    return false;
  bool mayDiffer = false;
  for (size_t axis = 0; axis + serialLoops < a.count; ++axis) {
    if (a.ranges[axis].first == a.ranges[axis].last)
      continue;
    if (a.ranges[axis].stride != b.ranges[axis].stride) {
      mayDiffer = true;
      continue;
    }
    for (const bool isFirst : {true, false})
      if (mayMeet(a.part(axis, isFirst), b.part(axis, !isFirst), bytes))
        return true;
    a.keepFirst(axis);
    b.keepFirst(axis);
  }
  return mayDiffer && mayMeet(a, b, bytes);
}

} // namespace

void Call::requireIndependent(const char *name, Index bytes, int serialLoops, std::initializer_list<Walk> writes,
                              std::initializer_list<Walk> reads) {
  for (const Walk *write = writes.begin(); write != writes.end() && !isEmpty(write->box); ++write) {
    const auto meets = [&](const Walk &other) {
      return mayMeetInOtherCell(Steps(*write), Steps(other), bytes, serialLoops);
    };
    if (std::any_of(write, writes.end(), meets) || std::any_of(reads.begin(), reads.end(), meets))
      return state_->fail("one cell writes an element of " + quoted(name) + " that another uses");
  }
}

} // namespace systole
