#include "footprint.h"

#include <algorithm>
#include <cstdlib>

namespace systole::detail {
namespace {

/// Restores Footprint's invariant, given ascending strides.
void mergeAxes(Footprint &footprint) {
  int kept = 0;
  for (int i = 0; i < footprint.rank; ++i) {
    const Axis axis = footprint.axes[i];
    const Index reach = (axis.count - 1) * axis.stride;
    Axis *inner = kept > 0 ? &footprint.axes[kept - 1] : nullptr;
    if (!inner && axis.stride <= footprint.runBytes)
      footprint.runBytes += reach;
    else if (inner && axis.stride % inner->stride == 0 && axis.stride / inner->stride <= inner->count)
      inner->count += reach / inner->stride;
    else
      footprint.axes[kept++] = axis;
  }
  footprint.rank = kept;
}

void insertAxis(Footprint &footprint, Axis axis) {
  int at = footprint.rank++;
  for (; at > 0 && footprint.axes[at - 1].stride > axis.stride; --at)
    footprint.axes[at] = footprint.axes[at - 1];
  footprint.axes[at] = axis;
}

bool canJoin(const Footprint &a, const Footprint &b) {
  return a.offset <= b.offset + b.runBytes && b.offset <= a.offset + a.runBytes &&
         std::equal(a.axes.begin(), a.axes.begin() + a.rank, b.axes.begin(), b.axes.begin() + b.rank,
                    [](Axis x, Axis y) { return x.count == y.count && x.stride == y.stride; });
}

} // namespace

Interval Footprint::hull() const {
  Index end = offset + runBytes;
  for (int i = 0; i < rank; ++i)
    end += (axes[i].count - 1) * axes[i].stride;
  return {offset, end};
}

Index Footprint::bytes() const {
  Index total = runBytes;
  for (int i = 0; i < rank; ++i)
    total *= axes[i].count;
  return total;
}

Interval Footprint::slicesMeeting(Interval window) const {
  const Interval first = slice(0).hull();
  const Axis axis = axes[rank - 1];
  const auto stepsToPass = [&](Index distance) { return distance < 0 ? 0 : distance / axis.stride + 1; };
  return {stepsToPass(window.begin - first.end), std::min(stepsToPass(window.end - 1 - first.begin), axis.count)};
}

bool isEmpty(Box box) {
  return std::any_of(box.begin(), box.end(), [](const Range &range) { return range.first > range.last; });
}

std::optional<Footprint> footprintOf(const Range *ranges, size_t count, Index elementBytes) {
  Footprint footprint;
  WideIndex lowest = 0, highest = elementBytes;
  for (size_t i = 0; i < count; ++i) {
    const Range &range = ranges[i];
    const WideIndex first = WideIndex{range.first} * range.stride, last = WideIndex{range.last} * range.stride;
    lowest += std::min(first, last);
    highest += std::max(first, last);
    if (lowest < -kMaxOffset || highest > kMaxOffset)
      return std::nullopt;
    if (first == last)
      continue;
    if (footprint.rank == kMaxAxes)
      return std::nullopt;
    insertAxis(footprint, {range.last - range.first + 1, std::abs(range.stride)});
  }
  footprint.offset = static_cast<Index>(lowest);
  footprint.runBytes = elementBytes;
  mergeAxes(footprint);
  return footprint;
}

void addFootprint(Footprints &footprints, Footprint added) {
  for (auto other = footprints.begin(); other != footprints.end();) {
    if (!canJoin(*other, added)) {
      ++other;
      continue;
    }
    const Index runEnd = std::max(added.offset + added.runBytes, other->offset + other->runBytes);
    added.offset = std::min(added.offset, other->offset);
    added.runBytes = runEnd - added.offset;
    mergeAxes(added);
    footprints.erase(other);
    other = footprints.begin(); // The longer run may now touch one that it missed.
  }
  footprints.push_back(added);
}

// Whole slices stay together, and those that it cuts are taken one by one.
void clip(const Footprint &footprint, Interval window, Footprints &parts) {
  const Interval hull = footprint.hull(), common = intersection(hull, window);
  if (common.empty())
    return;
  if (window.contains(hull) || footprint.rank == 0)
    return parts.push_back(footprint.rank == 0 ? footprintOf(common) : footprint);
  const Interval meeting = footprint.slicesMeeting(window);
  for (Index i = meeting.begin; i < meeting.end;) {
    const Footprint slice = footprint.slice(i);
    const Index stride = footprint.axes[slice.rank].stride;
    const Index whole =
        window.contains(slice.hull()) ? std::min((window.end - slice.hull().end) / stride + 1, meeting.end - i) : 1;
    if (whole == 1) {
      clip(slice, window, parts);
    } else {
      Footprint &slices = parts.emplace_back(slice);
      slices.axes[slices.rank++].count = whole;
    }
    i += whole;
  }
}

Interval hull(const Footprints &footprints) {
  Interval all;
  for (const Footprint &footprint : footprints)
    all = hull(all, footprint.hull());
  return all;
}

} // namespace systole::detail
