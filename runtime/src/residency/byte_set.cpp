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
