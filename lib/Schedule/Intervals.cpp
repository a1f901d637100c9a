#include "Intervals.h"

#include "systole/IR/Rewrite.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace systole {
namespace {

constexpr std::int64_t kMaxFollowedTrips = 64;

Interval hull(Interval a, Interval b) { return {std::min(a.min, b.min), std::max(a.max, b.max)}; }

Interval product(Interval a, Interval b) {
  const auto [min, max] = std::minmax({a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max});
  return {min, max};
}

constexpr Interval kAnything = {-0x1p100, 0x1p100};

} // namespace

Interval Interval::of(Type type) {
  if (type != Type::Bool && !isInteger(type))
    return kAnything;
  return {static_cast<double>(minOf(type)), type == Type::U64 ? 0x1p64 : static_cast<double>(maxOf(type))};
}

Interval Intervals::operator()(Expr e) {
  const bool isOpen = std::ranges::any_of(e->variables, [](Expr variable) { return variable.is(Op::Carried); });
  std::map<Expr, Interval> &known = isOpen ? open_ : *closed_;
  if (const auto found = known.find(e); found != known.end())
    return found->second;
  const Interval whole = Interval::of(e.type());
  const bool isGarbage = cells_ == WarmingUpToo && e->taps;
  Interval own = whole == kAnything || (isGarbage && e->op < Op::Convert) ? whole : unwrapped(e);
  if (isGarbage)
    own = hull(own, {});
  return known[e] = own.liesIn(whole) ? own : whole;
}

Interval Intervals::unwrapped(Expr e) {
  Intervals &of = *this;
  if (e->op >= Op::Add && e->op <= Op::Max)
    return ofBinary(e);
  switch (e->op) {
  case Op::Constant:
    return {static_cast<double>(e->value), static_cast<double>(e->value)};
  case Op::Counter:
    if (std::ranges::count(graph_->axes, e) > 0) // A halo lies beyond its bounds, and a fusion's axes have none.
      return Interval::of(e.type());
    return {of(e[0]).min, std::max(of(e[0]).min, of(e[1]).max - 1)};
  case Op::Carried:
    return variables_.contains(e) ? variables_.at(e) : Interval::of(e.type());
  case Op::Tap:
    return graph_->stageOf(e).value && !graph_->stageOf(e).hasBorder ? of(graph_->stageOf(e).value)
                                                                     : Interval::of(e.type());
  case Op::Load: {
    if (!e[0].is(Op::Table) || e[0][0].type() != e.type())
      return Interval::of(e.type());
    Interval all; // A load that is not made gives zero.
    for (const Expr element : e[0]->operands)
      all = hull(all, of(element));
    return all;
  }
  case Op::Result:
    return inside(Fold::of(e[0]))(Fold::of(e[0]).variables.at(static_cast<size_t>(e->value)).self);
  case Op::Convert:
    return of(e[0]);
  case Op::Neg:
    return product(of(e[0]), {-1, -1});
  case Op::Abs:
    return {std::max({0.0, of(e[0]).min, -of(e[0]).max}), std::max(-of(e[0]).min, of(e[0]).max)};
  case Op::Select:
    return hull(of(e[1]), of(e[2]));
  default:
    return Interval::of(e.type());
  }
}

Interval Intervals::ofBinary(Expr e) {
  const Interval a = (*this)(e[0]), b = (*this)(e[1]);
  const bool isShift = b.width() == 0 && b.min >= 0 && b.min < bitsOf(e.type());
  switch (e->op) {
  case Op::Add:
    return {a.min + b.min, a.max + b.max};
  case Op::Sub:
    return {a.min - b.max, a.max - b.min};
  case Op::Mul:
    return product(a, b);
  case Op::Div: // Lanes past an edge may divide by zero, which gives zero.
    if (b.min <= 0)
      return a.min >= 0 && b.min == 0 ? Interval{0, a.max} : product(a, {-1, 1});
    return {std::trunc(a.min / (a.min < 0 ? b.min : b.max)), std::trunc(a.max / (a.max < 0 ? b.max : b.min))};
  case Op::Rem:
    return b.min > 0 ? Interval{a.min < 0 ? 1 - b.max : 0, b.max - 1} : kAnything;
  case Op::Shl:
    return isShift ? product(a, {std::exp2(b.min), std::exp2(b.min)}) : kAnything;
  case Op::Shr:
    return isShift ? Interval{std::floor(a.min / std::exp2(b.min)), std::floor(a.max / std::exp2(b.min))} : hull(a, {});
  case Op::And:
    return a.min < 0 && b.min < 0 ? kAnything
                                  : Interval{0, std::min(a.min < 0 ? b.max : a.max, b.min < 0 ? a.max : b.max)};
  case Op::Or:
  case Op::Xor:
    if (!hull(a, b).liesIn({0, INT32_MAX}))
      return kAnything;
    return {0, std::bit_ceil(static_cast<unsigned>(hull(a, b).max) + 1) - 1.0};
  case Op::Min:
    return {std::min(a.min, b.min), std::min(a.max, b.max)};
  default:
    return {std::max(a.min, b.min), std::max(a.max, b.max)};
  }
}

Intervals Intervals::with(const Fold &fold, const std::vector<Interval> &values) const {
  Intervals body = *this;
  body.open_.clear();
  for (size_t i = 0; i < values.size(); ++i)
    body.variables_[fold.variables[i].self] = values[i];
  return body;
}

Intervals Intervals::inside(const Fold &fold) {
  std::vector<Interval> values;
  values.reserve(fold.variables.size());
  for (const Fold::Variable &variable : fold.variables)
    values.push_back((*this)(variable.initial));
  for (std::int64_t trip = 0; trip < tripsOf(fold.counter).value_or(INT64_MAX); ++trip) {
    Intervals body = with(fold, values);
    const std::vector<Interval> before = values;
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = hull(values[i], body(fold.variables[i].next));
      if (trip >= kMaxFollowedTrips && values[i] != before[i])
        values[i] = Interval::of(fold.variables[i].self.type());
    }
    if (values == before)
      break;
  }
  return with(fold, values);
}

} // namespace systole
