#include "byte_set.h"

namespace systole::detail {
namespace {

/// Places the inner footprint's first byte on the outer's axes, and steps each of its own axes along one of those.
bool contains(const Footprint &outer, const Footprint &inner) {
  if (!outer.hull().contains(inner.hull()))
    return false;
  Index first = inner.offset - outer.offset;
  int rank = inner.rank;
  for (int i = outer.rank - 1; i >= 0; --i) {
    const Axis axis = outer.axes[i];
    Index last = first / axis.stride;
    first %= axis.stride;
    for (; rank > 0 && inner.axes[rank - 1].stride % axis.stride == 0; --rank)
      last += (inner.axes[rank - 1].count - 1) * (inner.axes[rank - 1].stride / axis.stride);
    if (last >= axis.count)
      return false;
  }
  return Footprint{first, inner.runBytes, rank, inner.axes}.hull().end <= outer.runBytes;
}

/// Adds the part of `footprint` that lies in `window`: whole slices together, and those that it cuts one by one.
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

} // namespace

void ByteSet::add(const Footprint &added) {
  if (covers(added))
    return;
  const auto isAbsorbed = [&](const Footprint &old) { return contains(added, old); };
  footprints_.erase(std::remove_if(footprints_.begin(), footprints_.end(), isAbsorbed), footprints_.end());
  addFootprint(footprints_, added);
}

void ByteSet::remove(Interval removed) {
  const auto isClear = [&](const Footprint &footprint) { return intersection(footprint.hull(), removed).empty(); };
  const auto cut = std::partition(footprints_.begin(), footprints_.end(), isClear);
  const Footprints old(cut, footprints_.end());
  footprints_.erase(cut, footprints_.end());
  Footprints parts;
  for (const Footprint &footprint : old) {
    clip(footprint, {kEverywhere.begin, removed.begin}, parts);
    clip(footprint, {removed.end, kEverywhere.end}, parts);
  }
  footprints_.insert(footprints_.end(), parts.begin(), parts.end());
}

bool ByteSet::covers(const Footprint &footprint) const {
  return std::any_of(footprints_.begin(), footprints_.end(),
                     [&](const Footprint &own) { return contains(own, footprint); });
}

Footprints ByteSet::within(Interval window) const {
  Footprints parts;
  for (const Footprint &footprint : footprints_)
    clip(footprint, window, parts);
  return parts;
}

} // namespace systole::detail
