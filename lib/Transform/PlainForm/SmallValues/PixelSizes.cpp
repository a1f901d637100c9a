#include "Guesses.h"
#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kMaxPixelElements = 4;

/// How one array's accesses step through its pixels.
class PixelWalk {
public:
  explicit PixelWalk(const std::vector<Access> &accesses) {
    for (const Access &access : accesses)
      add(access);
  }

  /// The variable that the innermost loop steps by; empty if some loop steps by a constant instead.
  Expr size() const { return isDense_ || sizes_.empty() ? Expr() : sizes_.rbegin()->second; }
  /// The elements of a pixel that are used, from the first to the last.
  std::int64_t span() const { return *offsets_.rbegin() - *offsets_.begin() + 1; }

private:
  void add(const Access &access) {
    const Polynomial address = expandAddress(access.bytes);
    const std::int64_t unit = bytesOf(access.type), offset = address.constantTerm() / unit;
    offsets_.insert(offset);
    for (const auto &[varying, step] : coefficientsOf(address)) {
      if (varying.empty())
        continue;
      const Monomial &factors = step.terms().begin()->first;
      const auto trips = varying.size() == 1 && varying[0].is(Op::Counter) ? tripsOf(varying[0]) : std::nullopt;
      if (step == unit && trips && *trips <= kMaxPixelElements)
        offsets_.insert(offset + *trips - 1);
      else if (factors.empty())
        isDense_ = true;
      else if (step == Polynomial::atom(factors[0]) * unit && isHostScalar(factors[0]))
        noteSize(factors[0], varying[0], access.loops);
    }
  }

  void noteSize(Expr size, Expr place, const std::vector<NestLoop> &loops) {
    for (size_t depth = 0; depth < loops.size(); ++depth)
      if (dependsOn(place, loops[depth].counter))
        sizes_[depth] = size;
  }

  std::map<size_t, Expr> sizes_; // by the depth of the loop that they multiply
  std::set<std::int64_t> offsets_;
  bool isDense_ = false;
};

} // namespace

std::vector<Reading> pixelSizesOf(const std::vector<Access> &accesses) {
  std::map<Expr, std::int64_t> spans;
  for (const auto &[array, group] : byArray(accesses))
    if (const PixelWalk walk(group); walk.size())
      spans[walk.size()] = std::max(spans[walk.size()], walk.span());
  std::set<Expr> extents;
  for (const Access &access : accesses)
    extents.merge(sizesOf(access));
  std::erase_if(spans, [&](const auto &entry) {
    return extents.contains(entry.first) || entry.second < 2 || entry.second > kMaxPixelElements;
  });
  if (spans.empty())
    return {};
  Reading tight, padded;
  for (const auto &[variable, span] : spans) {
    tight[variable] = span;
    padded[variable] = span == 3 ? 4 : span;
  }
  return tight == padded ? std::vector{tight} : std::vector{tight, padded};
}

} // namespace systole
