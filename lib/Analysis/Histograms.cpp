#include "Histograms.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/IR/Temporary.h"

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

bool reads(Expr e, Expr array) {
  return std::ranges::any_of(collect(e, Op::Load), [&](Expr read) { return read[0] == array; });
}

bool isAppended(const Store &store) { return std::ranges::any_of(temporariesIn(store.bytes), holdsPlacesInList); }

/// Without the conversions that keep an integer's low `bytes`.
Expr lowBytesOf(Expr e, int bytes) {
  while (e.is(Op::Convert) && isInteger(e[0].type()) && isInteger(e.type()) && bytesOf(e.type()) >= bytes)
    e = e[0];
  return e;
}

/// Without those that keep its value.
Expr unwidened(Expr e) {
  while (e.is(Op::Convert) && preservesValue(e[0].type(), e.type()))
    e = e[0];
  return e;
}

class ChangeFinder {
public:
  ChangeFinder(const Store &store, std::span<const Store> earlier) : store_(store), earlier_(earlier) {}

  std::optional<Scatter::Change> find() const {
    const Type type = store_.value.type();
    std::vector<Expr> plain, asking;
    std::ranges::partition_copy(conjunctsOf(store_.guard), std::back_inserter(asking), std::back_inserter(plain),
                                [&](Expr test) { return isAsked(test); });
    const Expr guard = allOf(plain), value = store_.value;
    if (isAsked(store_.bytes) || asking.size() > 1)
      return std::nullopt;
    if (asking.empty() && (isInvariant(value) || (isAppended(store_) && !isAsked(value))))
      return Scatter::Change{Op::Constant, value, guard};
    if (!isInteger(type))
      return std::nullopt;
    // if (v > most[k]) most[k] = v;
    if (const auto op = asking.empty() ? std::nullopt : extremeUnder(asking[0], value))
      return Scatter::Change{*op, value, guard};
    const auto [op, term] = asking.empty() ? operationOf(value) : std::pair<Op, Expr>{};
    return term && !isAsked(term) ? std::optional(Scatter::Change{op, convert(type, term), guard}) : std::nullopt;
  }

private:
  bool isAsked(Expr e) const { return reads(e, store_.array); }

  std::pair<Op, Expr> operationOf(Expr value) const {
    const int bytes = bytesOf(value.type());
    if (const Expr e = lowBytesOf(value, bytes); e.is(Op::And) || e.is(Op::Or) || e.is(Op::Xor))
      for (const size_t side : {0, 1})
        if (isElement(lowBytesOf(e[side], bytes)))
          return {e->op, e[1 - side]};
    if (const Expr e = lowBytesOf(value, bytes); e.is(Op::Min) || e.is(Op::Max))
      for (const size_t side : {0, 1})
        if (isElement(unwidened(e[side])) && preservesValue(unwidened(e[1 - side]).type(), value.type()))
          return {e->op, unwidened(e[1 - side])};
    Polynomial sum = toResidue(value);
    for (const auto &[monomial, coefficient] : sum.terms())
      if (monomial.size() == 1 && coefficient == 1 && isElement(monomial[0]))
        return {Op::Add, (sum - Polynomial(monomial, 1)).toExpr(integerType(std::max(bytes, 4), false))};
    return {};
  }

  std::optional<Op> extremeUnder(Expr test, Expr value) const {
    for (const size_t side : {0, 1})
      if ((test.is(Op::Lt) || test.is(Op::Le)) && isElement(unwidened(test[side])) &&
          unwidened(test[1 - side]) == unwidened(value) && !isAsked(value))
        return side == 0 ? Op::Max : Op::Min;
    return std::nullopt;
  }

  /// Whether it is the element's value just before the store. After `++h[a]`, that of h[b] is `a == b ? h[a] + 1 :
  /// h[b]`.
  bool isElement(Expr e) const {
    for (const Store &before : std::views::reverse(earlier_)) {
      const Polynomial gap = toPolynomial(store_.bytes - before.bytes, 64);
      const std::int64_t period = (gap - gap.constantTerm()).content();
      if (period == 0 ? gap.constantTerm() != 0 : gap.constantTerm() % period != 0)
        continue;
      if (e.is(Op::Select) && e[1] == before.value &&
          withGuard(e[0]) == withGuard(both(before.guard, equal(gap.toExpr(), index(0)))))
        e = e[2];
      else if (!isInOtherBranch(before))
        return false;
    }
    return e.is(Op::Load) && e[0] == store_.array && e->value == kAtCell && e.type() == store_.value.type() &&
           toPolynomial(e[1] - store_.bytes, 64).isZero();
  }

  bool isInOtherBranch(const Store &other) const {
    const std::vector<Expr> own = conjunctsOf(store_.guard);
    return std::ranges::any_of(conjunctsOf(other.guard),
                               [&](Expr test) { return std::ranges::count(own, negate(test)) > 0; });
  }

  std::set<Expr> withGuard(Expr condition) const {
    const std::vector<Expr> conjuncts = conjunctsOf(both(condition, store_.guard));
    return {conjuncts.begin(), conjuncts.end()};
  }

  const Store &store_;
  std::span<const Store> earlier_;
};

} // namespace

std::optional<std::vector<Scatter::Change>> changesTo(Expr array, const Body &body) {
  std::vector<Store> own;
  std::vector<Scatter::Change> changes;
  for (const Store &store : body.stores) {
    if (store.array != array) {
      if (reads(store.value, array) || reads(store.guard, array) || reads(store.bytes, array))
        return std::nullopt;
      continue;
    }
    const std::optional<Scatter::Change> change = ChangeFinder(store, own).find();
    if (!change || (!changes.empty() && !isAppended(store) &&
                    (change->op != changes[0].op || change->term.type() != changes[0].term.type() ||
                     (change->op == Op::Constant && change->term != changes[0].term))))
      return std::nullopt;
    changes.push_back(*change);
    own.push_back(store);
  }
  return changes;
}

} // namespace systole
