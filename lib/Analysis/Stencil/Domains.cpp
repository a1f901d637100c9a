#include "Domains.h"

#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kWidestEdge = 64;

} // namespace

void Extremum::add(Expr bound) {
  const Polynomial added = toPolynomial(bound, 64);
  for (Polynomial &known : bounds_)
    if (const auto gap = (added - known).asConstant()) {
      known = (*gap < 0) == (op_ == Op::Min) ? added : known;
      return;
    }
  bounds_.push_back(added);
}

Expr Extremum::value() const {
  Expr all = bounds_.at(0).toExpr();
  for (size_t i = 1; i < bounds_.size(); ++i)
    all = binary(op_, all, bounds_[i].toExpr());
  return all;
}

void Intersection::narrowTo(size_t axis, Expr first, Expr end) {
  firsts_[axis].add(first);
  ends_[axis].add(end);
}

void Intersection::narrowTo(const Sides &box, const Cone &cone) {
  for (size_t axis = 0; axis < box.size(); ++axis)
    narrowTo(axis, box[axis].first - index(cone.at(axis).min), box[axis].second - index(cone.at(axis).max));
}

void Intersection::narrowTo(const Placement &placement, const Box &box) {
  for (size_t loop = 0; loop < placement.nest.loops.size(); ++loop) {
    const auto &[axis, sign, offset] = placement.counters.at(placement.nest.loops[loop].counter);
    const Range &range = box.ranges[loop];
    narrowTo(axis, (toPolynomial(sign > 0 ? range.first : range.last, 64) * sign + offset).toExpr(),
             (toPolynomial(sign > 0 ? range.last : range.first, 64) * sign + offset + 1).toExpr());
  }
}

Sides Intersection::sides() const {
  Sides sides;
  for (size_t axis = 0; axis < firsts_.size(); ++axis)
    sides.emplace_back(firsts_[axis].value(), ends_[axis].value());
  return sides;
}

Domains::Domains(const Sample &sample, const Fields &fields, const std::vector<Placement> &placements, size_t mainNest)
    : sample_(sample), fields_(fields), main_(std::ranges::find(placements, mainNest, &Placement::source)->domain) {
  for (const Placement &placement : placements)
    for (size_t i = 0; i < placement.boxes.size(); ++i)
      if (sweeps(placement.boxes[i]) && !isNarrow(placement, placement.boxes[i]))
        swept_.insert(&fields.of(placement.nest.body.stores[i].array));
}

bool Domains::isNarrow(const Placement &placement, const Sides &box) const {
  for (size_t axis = 0; axis < box.size(); ++axis) {
    const Expr length = collectTerms(box[axis].second - box[axis].first);
    const auto typical = sample_.valueOf(length), whole = sample_.valueOf(main_[axis].second - main_[axis].first);
    if (typical && whole && *typical <= kWidestEdge && 2 * *typical < *whole &&
        (*typical > 0 || sample_.isSize(length)))
      return true;
  }
  return placement.counters.size() < box.size();
}

bool Domains::isNearEdge(Expr inner, Expr edge, int inwards) const {
  const Expr gap = collectTerms((inner - edge) * index(inwards));
  return sample_.isSize(gap) && sample_.valueOf(gap).value_or(INT64_MAX) <= kWidestEdge;
}

bool Domains::sweeps(const Sides &box) const {
  for (size_t axis = 0; axis < box.size(); ++axis)
    if (!isNearEdge(box[axis].first, main_[axis].first, 1) || !isNearEdge(box[axis].second, main_[axis].second, -1))
      return false;
  return true;
}

// The march stores a field in all of its box, so each field must have a store that goes to all those cells.
Expr Domains::maskOf(const Placement &placement, const std::vector<Expr> &axes, Intersection &interior) const {
  bool mayBeMasked = true;
  for (size_t i = 0; i < placement.boxes.size(); ++i) {
    const Sides &box = placement.boxes[i];
    if (isNarrow(placement, box) || (!sweeps(box) && swept_.contains(&fields_.of(placement.nest.body.stores[i].array))))
      continue;
    mayBeMasked = false;
    interior.narrowTo(box);
  }
  Expr mask = boolean(true);
  for (size_t axis = 0; mayBeMasked && axis < axes.size(); ++axis) {
    const auto &[first, end] = placement.domain[axis];
    const bool startsAtEdge = isNearEdge(first, main_[axis].first, 1),
               endsAtEdge = isNearEdge(end, main_[axis].second, -1);
    interior.narrowTo(axis, startsAtEdge ? first : main_[axis].first, endsAtEdge ? end : main_[axis].second);
    if (!startsAtEdge)
      mask = both(mask, lessEqual(first, toIndex(axes[axis])));
    if (!endsAtEdge)
      mask = both(mask, less(toIndex(axes[axis]), end));
  }
  return mask;
}

} // namespace systole
