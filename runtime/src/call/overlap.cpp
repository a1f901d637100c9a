// Both questions ask whether a sum of bounded multiples of strides can land in an interval. Choosing the multiple of
// the largest stride first leaves two or three candidates a level when rows nest inside planes.
#include "overlap.h"

#include <cstdlib>
#include <numeric>

namespace systole::detail {
namespace {

class StrideSums {
public:
  /// Lets the sum take 0 to `max` times `stride`, which is positive.
  void add(Index stride, Index max) {
    int at = 0;
    while (at < size_ && terms_[at].stride < stride)
      ++at;
    if (at < size_ && terms_[at].stride == stride) {
      terms_[at].max += max;
      return;
    }
    for (int i = size_++; i > at; --i)
      terms_[i] = terms_[i - 1];
    terms_[at] = {stride, max};
  }

  bool mayLandIn(Index low, Index high) {
    for (int i = 0; i < size_; ++i) {
      reach_[i + 1] = reach_[i] + terms_[i].max * terms_[i].stride;
      divisor_[i + 1] = std::gcd(divisor_[i], terms_[i].stride);
    }
    return search(size_, low, high);
  }

private:
  struct Term {
    Index stride, max;
  };
  static constexpr int kMaxTerms = 2 * kMaxAxes;

  /// Uses only the `count` smallest strides.
  bool search(int count, Index low, Index high) {
    low = std::max<Index>(low, 0);
    high = std::min(high, reach_[count]);
    if (low > high)
      return false;
    if (count == 0)
      return true;
    if (high - high % divisor_[count] < low)
      return false;
    const auto [stride, max] = terms_[count - 1];
    const Index first = (std::max<Index>(low - reach_[count - 1], 0) + stride - 1) / stride;
    for (Index times = first, last = std::min(max, high / stride); times <= last; ++times)
      if (--stepsLeft_ < 0 || search(count - 1, low - times * stride, high - times * stride))
        return true;
    return false;
  }

  std::array<Term, kMaxTerms> terms_{};        // by ascending stride
  std::array<Index, kMaxTerms + 1> reach_{};   // the largest sum of the first i terms
  std::array<Index, kMaxTerms + 1> divisor_{}; // divides every such sum
  int size_ = 0;
  int stepsLeft_ = 1 << 17;
};

} // namespace

bool mayOverlap(Address aBase, const Footprint &a, Address bBase, const Footprint &b) {
  const Interval aHull = a.hull(), bHull = b.hull();
  const WideIndex distance = (WideIndex{bBase} + bHull.end) - (WideIndex{aBase} + aHull.begin);
  if (distance <= 0 || distance >= aHull.size() + bHull.size())
    return false;

  // Walk up from a's first run and down from b's last: the runs meet if the two walks nearly cover the distance.
  StrideSums sums;
  for (const Footprint *footprint : {&a, &b})
    for (int i = 0; i < footprint->rank; ++i)
      sums.add(footprint->axes[i].stride, footprint->axes[i].count - 1);
  return sums.mayLandIn(static_cast<Index>(distance) - a.runBytes - b.runBytes + 1, static_cast<Index>(distance) - 1);
}

bool mayOverlapItself(Box box, Index elementBytes) {
  // Two elements have a last range in which they differ: by 1 to `max` there, and by -most to most in earlier ones.
  StrideSums earlier;
  Index earlierReach = 0;
  for (const Range &range : box) {
    if (range.first == range.last)
      continue;
    if (range.stride == 0)
      return true;
    const Index stride = std::abs(range.stride), max = range.last - range.first;
    StrideSums sums = earlier;
    sums.add(stride, max - 1);
    const Index coincidence = earlierReach - stride;
    if (sums.mayLandIn(coincidence - elementBytes + 1, coincidence + elementBytes - 1))
      return true;
    earlier.add(stride, 2 * max);
    earlierReach += max * stride;
  }
  return false;
}

} // namespace systole::detail
