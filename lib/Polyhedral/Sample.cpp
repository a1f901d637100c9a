#include "systole/Polyhedral/Sample.h"

#include "systole/IR/Build.h"

#include <algorithm>
#include <array>

namespace systole {
namespace {

constexpr std::int64_t kLarge = 4096, kSmall = 2, kHighestRate = 32;

/// The largest small factor by which it multiplies a counter.
std::int64_t rateOf(Expr place) {
  std::int64_t rate = 1;
  walk(place, [&](Expr e) {
    const std::int64_t by = e.is(Op::Mul) || e.is(Op::Shl) ? asInteger(e[1]).value_or(0) : 0;
    if (by > 0 && by <= kHighestRate && !isInvariant(e[0]))
      rate = std::max(rate, e.is(Op::Mul) ? by : std::min(std::int64_t{1} << by, kHighestRate));
    return !e.is(Op::Counter);
  });
  return rate;
}

} // namespace

Sample::Sample(const std::vector<Expr> &counters, Others others, std::set<Expr> shifts)
    : margins_(std::move(shifts)), others_(others) {
  for (const Expr counter : counters) {
    Sample own({}, others);
    own.noteScalars(counter[0], false);
    own.noteScalars(counter[1], true);
    // In both bounds, h is a size in [h / 2, h), and r a margin in [r, w + r).
    for (const Expr scalar : own.sizes_)
      if (own.margins_.contains(scalar)) {
        const std::optional<std::int64_t> asMargin = own.valueOf(counter[1] - counter[0]);
        own.margins_.erase(scalar);
        if (!asMargin || own.valueOf(counter[1] - counter[0]) <= asMargin)
          own.margins_.insert(scalar);
      }
    sizes_.merge(own.sizes_);
    margins_.merge(own.margins_);
  }
  for (const Expr counter : counters)
    for (const Expr quotient : collect(counter[1], Op::Div))
      noteCount(quotient, counters);
}

/// In `n / w` rows of `w` cells, w is a size, and n the product of two.
void Sample::noteCount(Expr quotient, const std::vector<Expr> &counters) {
  const std::vector<Expr> counts = hostScalarsOf(std::array{quotient[0]}),
                          sides = hostScalarsOf(std::array{quotient[1]});
  const auto isSide = [&](Expr scalar) {
    return std::ranges::any_of(counters, [&](Expr counter) { return counter[1] == toIndex(scalar); });
  };
  if (counts.size() != 1 || sides.empty() || !std::ranges::all_of(sides, isSide))
    return;
  sidesOfCounts_[counts[0]] = sides.size();
  for (const Expr side : sides)
    margins_.erase(side);
}

Sample &Sample::noteFinerGrids(const std::vector<Expr> &roots) {
  walk(roots, [&](Expr e) {
    const bool meetsBorder = isComparison(e) || e.is(Op::Min) || e.is(Op::Max) || e.is(Op::Rem);
    if (const std::int64_t rate = meetsBorder && !e->loads ? rateOf(e) : 1; rate > 1)
      for (const Expr size : hostScalarsOf({&e, 1}))
        if (!sizes_.contains(size))
          rates_[size] = std::max(rates_[size], rate);
    return true;
  });
  return *this;
}

Expr Sample::valueAt(Expr scalar, std::int64_t size) const {
  const std::int64_t most = maxOf(scalar.type());
  std::int64_t value = std::min(size, most);
  for (size_t i = 0; sidesOfCounts_.contains(scalar) && i < sidesOfCounts_.at(scalar); ++i)
    value *= std::min(size, most / value);
  return integer(scalar.type(), value);
}

void Sample::noteScalars(Expr e, bool enlarges) {
  if (isHostScalar(e))
    (enlarges ? sizes_ : margins_).insert(e);
  if (isHostScalar(e) || e.is(Op::Counter) || e.is(Op::Result))
    return;
  for (size_t i = e.is(Op::Select) ? 1 : 0; i < e->operands.size(); ++i) {
    const bool opposes = e.is(Op::Neg) || (i == 1 && (e.is(Op::Sub) || e.is(Op::Div) || e.is(Op::Shr))) ||
                         (e.is(Op::Mul) && asInteger(e[1]) < 0 && asInteger(e[1]));
    noteScalars(e[i], enlarges != opposes);
  }
}

bool Sample::isSize(Expr e) const {
  return std::ranges::all_of(hostScalarsOf({&e, 1}), [&](Expr scalar) {
    return sizes_.contains(scalar) || margins_.contains(scalar) || rates_.contains(scalar);
  });
}

std::optional<std::int64_t> Sample::valueOf(Expr e, const Substitution &moved) const {
  Rewriter evaluate({}, [&](Expr node) {
    if (const auto found = moved.find(node); found != moved.end())
      return found->second;
    if (node.is(Op::Counter))
      return convert(node.type(), binary(Op::Shr, evaluate(node[0] + node[1] - index(1)), index(1)));
    if (!isHostScalar(node) || !isInteger(node.type()))
      return isHostScalar(node) || node.is(Op::Result) || node.is(Op::Load) ? node : Expr();
    const bool large = !margins_.contains(node) && (sizes_.contains(node) || others_ == Large);
    return large ? valueAt(node, kLarge * (rates_.contains(node) ? rates_.at(node) : 1)) : integer(node.type(), kSmall);
  });
  return asInteger(evaluate(e));
}

} // namespace systole
