// Takes a sum apart. Its nested folds become one box of terms under one guard. What a step computes from one load alone
// is an operand, and the cell counters on which only one operand depends are its rows or columns.
#include "Products.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

constexpr size_t kMaxLoads = 6;             // in one term
constexpr std::int64_t kWidestClipped = 32; // A longer loop that is clipped to a window would be mostly zeros.

struct FlatSum {
  Contraction parts;
  Expr guard = boolean(true);
  bool isRegrouped = false;
};

class Flattener {
public:
  Flattener(const Nest &nest, bool mayRegroup) : nest_(nest), mayRegroup_(mayRegroup) {}

  std::optional<FlatSum> run(Expr sum) {
    sum_.parts.sum = sum, sum_.parts.initial = Fold::of(sum[0]).variables[0].initial;
    return enter(Fold::of(sum[0])) ? std::optional(sum_) : std::nullopt;
  }

private:
  bool varies(Expr e) const { return nest_.varies(e) || dependsOnAny(e, sum_.parts.depth); }

  /// A bound without the `max` or `min` that clips it at a border.
  Expr unclipped(Expr bound, Op clip) const {
    const Polynomial terms = toPolynomial(bound, 64);
    return toPolynomial(bound, 64,
                        [&](Expr atom) -> std::optional<Polynomial> {
                          if (!atom.is(clip) || terms.coefficient({atom}) != 1 || varies(atom[0]) == varies(atom[1]))
                            return std::nullopt;
                          return toPolynomial(atom[varies(atom[0]) ? 1 : 0], 64);
                        })
        .toExpr();
  }

  /// A loop that starts at a clipped bound counts its trips from 0. This is what the source's counter is ahead by.
  Expr startOf(Expr counter) const {
    const Polynomial end = toPolynomial(counter[1], 64);
    for (const auto &[monomial, coefficient] : end.terms())
      if (coefficient == -1 && monomial.size() == 1 && monomial[0].is(Op::Max) && varies(monomial[0]))
        return monomial[0];
    return zero(counter.type());
  }

  /// The fold's step, on a counter that rises through the same values in every cell.
  Expr addAxis(const Fold &fold) {
    Expr counter = fold.counter, step = fold.variables[0].next;
    const bool isClipped = varies(counter[0]) || varies(counter[1]);
    if (isClipped || fold.descending) {
      const Expr start = startOf(counter), lower = collectTerms(counter[0] + toIndex(start)),
                 upper = collectTerms(counter[1] + toIndex(start));
      const Expr first = unclipped(lower, Op::Max), end = unclipped(upper, Op::Min);
      counter = fresh(Op::Counter, counter.type(), counter->name, {first, end});
      if (varies(first) || varies(end) || (isClipped && tripsOf(counter).value_or(INT64_MAX) > kWidestClipped))
        return {};
      const Expr position =
          fold.descending ? convert(counter.type(), collectTerms(first + end - index(1))) - counter : counter;
      step = substitute(step, {{fold.counter, position - convert(counter.type(), start)}});
      if (isClipped)
        step = clippedTo(both(lessEqual(lower, toIndex(position)), less(toIndex(position), upper)), step, fold.counter);
    }
    sum_.parts.depth.insert(sum_.parts.depth.begin(), counter);
    return step;
  }

  /// Makes a loop's clipping a guard, of the sum and of each load.
  Expr clippedTo(Expr inside, Expr step, Expr counter) {
    sum_.guard = both(sum_.guard, inside);
    return Rewriter([&](Expr e) {
      if (e.is(Op::Load)) {
        Expr guard = e[2];
        takeEntryTest(guard, counter);
        return rebuild(e, {e[0], e[1], both(inside, guard)});
      }
      const Expr collected = e.is(Op::Add) && isInteger(e.type()) ? inTypeOf(e, toResidue(e)) : e;
      return collected->variables.size() < e->variables.size() ? collected : e; // The start cancels out.
    })(step);
  }

  bool enter(const Fold &fold) {
    const Expr self = fold.variables[0].self;
    takeEntryTest(sum_.guard, fold.counter);
    Expr step = fold.variables.size() == 1 && isTrue(fold.proceed) ? addAxis(fold) : Expr();
    if (!step)
      return false;
    while (step.is(Op::Select) && !dependsOn(step[0], self) && (step[1] == self || step[2] == self)) {
      sum_.guard = both(sum_.guard, step[2] == self ? step[0] : negate(step[0]));
      step = step[step[2] == self ? 1 : 2];
    }
    const bool addsPart = mayRegroup_ && step.is(Op::Add) && (step[0] == self || step[1] == self);
    if (const Expr rest = addsPart ? step[step[0] == self ? 1 : 0] : step; rest.is(Op::Result)) {
      const Fold inner = Fold::of(rest[0]);
      sum_.isRegrouped |= addsPart;
      return inner.variables[0].initial == (addsPart ? zero(self.type()) : self) &&
             !dependsOn(inner.variables[0].next, self) && !dependsOn(inner.counter, self) && enter(inner);
    }
    sum_.parts.partial = sum_.parts.total = self, sum_.parts.step = step;
    return dependsOn(step, self);
  }

  const Nest &nest_;
  bool mayRegroup_;
  FlatSum sum_;
};

Expr withoutGuards(Expr value) {
  return Rewriter([](Expr e) { return e.is(Op::Load) ? load(e.type(), e[0], e[1], boolean(true)) : e; })(value);
}

/// Finds the largest parts of a step that hold one of two loads, and neither the other nor the sum.
class Separator {
public:
  Separator(const Nest &nest, Contraction parts, std::array<Expr, 2> loads)
      : nest_(nest), parts_(std::move(parts)), loads_(loads) {}

  std::optional<Contraction> run() {
    parts_.step = Rewriter({}, [&](Expr e) { return standIn(e); })(parts_.step);
    return isValid_ && parts_.operands[0].self && parts_.operands[1].self ? std::optional(parts_) : std::nullopt;
  }

private:
  enum Holds : std::uint8_t { kLeft = 1, kRight = 2, kSum = 4 };

  unsigned contentsOf(Expr e) {
    if (const auto known = contents_.find(e); known != contents_.end())
      return known->second;
    unsigned contents = e == loads_[0] ? kLeft : e == loads_[1] ? kRight : e == parts_.partial ? kSum : 0;
    for (const Expr operand : e.is(Op::Load) ? std::vector{e[1]} : e->operands)
      contents |= contentsOf(operand);
    return contents_[e] = contents;
  }

  Expr standIn(Expr e) {
    const unsigned contents = contentsOf(e);
    if (contents == kLeft || contents == kRight) {
      Operand &operand = parts_.operands[contents - 1];
      isValid_ &= !operand.self && e.type() != Type::Bool && !dependsOn(e, parts_.partial);
      operand.value = e;
      return operand.self = fresh(Op::Carried, e.type(), loads_[contents - 1][0]->name);
    }
    if (contents != 0 && !e.is(Op::Load) && !e.is(Op::Result))
      return {};
    isValid_ &= contents == 0 && !nest_.varies(e) && !dependsOnAny(e, parts_.depth);
    return e;
  }

  const Nest &nest_;
  Contraction parts_;
  std::array<Expr, 2> loads_;
  std::map<Expr, unsigned> contents_;
  bool isValid_ = true;
};

/// Shares out the cell counters and the guard. The right operand takes what either could.
std::optional<Product> withSides(Contraction parts, Expr guard, const Launch &launch) {
  auto &[left, right] = parts.operands;
  for (const Expr axis : launch.threadAxes) {
    const bool inLeft = dependsOn(withoutGuards(left.value), axis),
               inRight = dependsOn(withoutGuards(right.value), axis);
    (inLeft == inRight ? parts.batches : inLeft ? left.axes : right.axes).push_back(axis);
  }
  // The columns hold the axis along which the stores are closest.
  if (left.axes.empty() || (!right.axes.empty() && std::ranges::find(launch.threadAxes, left.axes[0]) <
                                                       std::ranges::find(launch.threadAxes, right.axes[0])))
    return std::nullopt;
  Product product = {parts, {boolean(true), boolean(true)}};
  for (const Expr condition : conjunctsOf(guard)) {
    const bool onRows = dependsOnAny(withoutGuards(condition), left.axes);
    if (onRows && dependsOnAny(withoutGuards(condition), right.axes))
      return std::nullopt;
    Expr &share = product.guards[onRows ? 0 : 1];
    share = both(share, condition);
  }
  if (!separateGuards(product, 0, launch) || !separateGuards(product, 1, launch))
    return std::nullopt;
  product.parts.addsZeros = !isTrue(guard);
  return product;
}

void addFactors(Expr e, std::vector<Expr> &factors) {
  const bool keepsValue = e.is(Op::Convert) && (isFloat(e.type()) || (!isFloat(e[0].type()) && bytesOf(e.type()) >= 4));
  if (isInvariant(e) || (!e.is(Op::Mul) && !e.is(Op::Neg) && !keepsValue))
    return factors.push_back(e);
  if (e.is(Op::Neg))
    factors.push_back(integer(Type::I32, -1));
  for (const Expr operand : e->operands)
    addFactors(operand, factors);
}

} // namespace

std::optional<std::vector<Expr>> factorsOf(const Contraction &parts) {
  const Expr step = parts.step;
  std::vector<Expr> factors;
  if (step.is(Op::Fma) && step[2] == parts.partial)
    addFactors(step[0], factors), addFactors(step[1], factors);
  else if (step.is(Op::Add) && (step[0] == parts.partial || step[1] == parts.partial))
    addFactors(step[step[0] == parts.partial ? 1 : 0], factors);
  else if (step.is(Op::Sub) && step[0] == parts.partial)
    factors = {integer(Type::I32, -1)}, addFactors(step[1], factors);
  for (const Operand &operand : parts.operands)
    if (std::erase(factors, operand.self) != 1)
      return std::nullopt;
  return std::ranges::none_of(factors, isData) ? std::optional(factors) : std::nullopt;
}

std::vector<Product> productsOf(const Launch &launch, bool mayRegroupFloats) {
  std::vector<Expr> sums;
  walk(expressionsOf(launch.nest.body), [&](Expr e) {
    if (e.is(Op::Result) && e->loads && e.type() != Type::Bool)
      sums.push_back(e);
    return !e.is(Op::Result);
  });
  std::vector<Product> products;
  for (const Expr sum : sums) {
    const auto flat = Flattener(launch.nest, mayRegroupFloats || isInteger(sum.type())).run(sum);
    if (!flat)
      continue;
    std::vector<Expr> loads;
    walk(flat->parts.step, [&](Expr e) { return !e.is(Op::Load) || (loads.push_back(e), false); });
    for (size_t pair = 0; loads.size() <= kMaxLoads && pair < loads.size() * loads.size(); ++pair) {
      const auto parts =
          Separator(launch.nest, flat->parts, {loads[pair / loads.size()], loads[pair % loads.size()]}).run();
      // Only a plain sum of products is unchanged by a zero operand, or by regrouping.
      if (parts && ((isTrue(flat->guard) && !flat->isRegrouped) || factorsOf(*parts)))
        if (const auto product = withSides(*parts, flat->guard, launch))
          products.push_back(*product);
    }
  }
  std::ranges::stable_partition(products, [](const Product &p) { return !p.parts.operands[1].axes.empty(); });
  return products;
}

} // namespace systole
