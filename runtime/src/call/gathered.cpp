#include "gathered.h"

#include "overlap.h"
#include "transfer.h"

#include <cstring>

namespace systole::detail {

Index Rows::offsetOf(size_t row, const std::vector<Index> &pitches) const {
  Index offset = 0, left = static_cast<Index>(row);
  for (size_t level = pitches.size(); level-- > 0; left /= reach[level].size())
    offset += (reach[level].begin + left % reach[level].size()) * pitches[level];
  return offset;
}

Gathered::Gathered(Site site, const char *name, Address table, Rows rows, std::vector<Index> pitches,
                   Index elementBytes)
    : table_(table), rows_(std::move(rows)), pitches_(std::move(pitches)), granule_(elementBytes) {
  constexpr Index kAlignment = 16; // that of the widest load
  const Interval bytes = rows_.bytes();
  const Index first = rows_.offsetOf(0, pitches_) + bytes.begin;
  dense_.resize(kAlignment + rows_.offsetOf(rows_.pointers.size() - 1, pitches_) + bytes.end - first);
  origin_ = (addressOf(dense_.data()) - first + kAlignment - 1) & -kAlignment;
  for (size_t row = 0; row < rows_.pointers.size(); ++row)
    if (const Address pointer = rows_.pointers[row]; pointer != 0) {
      starts_.push_back(pointer + bytes.begin);
      readWhatExists(site, name, byteAt(origin_, rows_.offsetOf(row, pitches_) + bytes.begin),
                     byteAt(pointer, bytes.begin), bytes.size());
    }
  std::sort(starts_.begin(), starts_.end());
  before_ = dense_;
  trace(site, "gather %s, %zu rows", name, starts_.size());
}

bool Gathered::overlapsItself() const {
  const auto areClose = [&](Address a, Address b) { return static_cast<Index>(b - a) < rows_.bytes().size(); };
  return std::adjacent_find(starts_.begin(), starts_.end(), areClose) != starts_.end();
}

bool Gathered::overlaps(Address base, const Footprint &footprint) const {
  const Interval around = addressesOf(base, footprint.hull());
  const Index width = rows_.bytes().size();
  auto start = std::partition_point(starts_.begin(), starts_.end(),
                                    [&](Address at) { return static_cast<Index>(at) + width <= around.begin; });
  for (; start != starts_.end() && static_cast<Index>(*start) < around.end; ++start)
    if (mayOverlap(*start, {0, width}, base, footprint))
      return true;
  return false;
}

bool Gathered::overlaps(const Gathered &other) const {
  return std::any_of(other.starts_.begin(), other.starts_.end(),
                     [&](Address start) { return overlaps(start, {0, other.rows_.bytes().size()}); });
}

void Gathered::scatter(const std::function<void(Interval)> &onStored) {
  const Interval bytes = rows_.bytes();
  const Address shift = addressOf(before_.data()) - addressOf(dense_.data());
  for (size_t row = 0; row < rows_.pointers.size(); ++row) {
    const Address now = origin_ + rows_.offsetOf(row, pitches_), pointer = rows_.pointers[row];
    if (std::memcmp(byteAt(now, bytes.begin), byteAt(now + shift, bytes.begin), bytes.size()) == 0)
      continue;
    copyRuns(pointer, now, footprintOf(bytes), bytes, {now + shift, granuleOf(bytes.begin | bytes.end, granule_)});
    std::memcpy(byteAt(now + shift, bytes.begin), byteAt(now, bytes.begin), bytes.size());
    onStored(addressesOf(pointer, bytes));
  }
  isNewer = false;
}

} // namespace systole::detail
