// Expressions as isl's sets and functions, and back.
//
// Everything is an isl parameter: counters, and invariant atoms such as `w` or `w * h`. What isl
// cannot express (a loaded index, `x % w` far outside [0, w)) is a parameter too, an unknown. So
// each translation comes with `facts`, which bound its unknowns, and with the set where it is
// `exact`, in which they have just one value. For example, (x + 1) % w is u, with
//
//   facts  0 <= x + 1 < w and u = x + 1,  or  w <= x + 1 < 2w and u = x + 1 - w,  or ... or  -w < u < w
//   exact  0 <= x + 1 < 3w
#pragma once

#include "systole/IR/Plan.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/Polyhedral/Isl.h"

namespace systole {

/// A larger factor belongs to a hash, and its product with a counter may wrap around.
constexpr std::int64_t kLargestFactor = std::int64_t{1} << 32;

template <class T> struct Modelled {
  T it;
  isl::set facts, exact;
};
using Value = Modelled<isl::pw_aff>;
using Truth = Modelled<isl::set>;

class Model {
public:
  /// isl does two million operations a second on the examples, and a fifth of that on the hardest guards.
  static constexpr unsigned long kBudget = 1'500'000, kAllowance = 30'000;

  explicit Model(Precision precision, unsigned long budget = kBudget) : isl_(budget), precision_(precision) {}

  Precision precision() const { return precision_; }
  isl::ctx ctx() const { return isl_.get(); }
  /// For each access or nest, so that the budget grows with the region but not with its intricacy.
  void extendBudget() { isl_.extendBudget(kAllowance); }

  // Model.cpp
  isl::set universe() const { return isl::set::universe(isl::space::unit(ctx())); }
  isl::id idOf(Expr variable);
  isl::pw_aff parameter(const isl::id &id) const { return isl::pw_aff::param_on_domain(universe(), id); }
  Value valueOf(const Polynomial &polynomial);
  Value valueOf(Expr e);
  /// Unknown if it is too intricate. A survey then finds what is read.
  Value subscriptOf(const Polynomial &subscript, bool writes);
  Truth truthOf(Expr condition);
  /// The conjuncts of a guard that are too intricate for this precision.
  std::set<Expr> masksIn(Expr guard);
  /// Each of these counters, and those in their bounds, is within its range.
  Truth domainOf(std::vector<Expr> counters);
  /// The atom that a parameter stands for; empty for an unknown.
  Expr atomOf(const isl::id &id) const;
  /// Projects out the unknowns, and the counters for which `keep` is false.
  isl::set eliminate(isl::set set, const std::function<bool(Expr)> &keep = {}) const;
  /// As eliminate() at full precision. Otherwise a set that holds that one and has no strides, which make its bounds
  /// dear.
  /// It may then seem to run into the next row, unless it `isTight`.
  isl::set relaxed(const isl::set &set, bool isTight = false) const;
  /// The parameter values for which some unsigned comparison was modelled wrongly.
  isl::set misjudged() const { return misjudged_; }

  // FromIsl.cpp
  Expr toExpr(const isl::set &condition);
  /// The smallest box around a set, with a stride of 1 in each dimension; nothing if it is unbounded.
  std::optional<Box> boxAround(const isl::set &set);

private:
  Value residueOf(Expr e);
  Value computeValue(Expr e);
  std::optional<Value> wrappedAround(Expr e);
  Value divisionOf(Expr e);
  Value remainderOf(const Value &a, const Value &b);
  Value operandOf(Expr e);
  Value orUnknown(const Value &value, const isl::set &known, Expr e);
  Value unknown(Type type);
  Truth asFlag(Expr condition);
  Truth compare(Op op, Expr a, Expr b);
  bool assume(const isl::set &holds, const Value &value, Expr e);
  Value exactly(const isl::pw_aff &value) const { return {value, universe(), universe()}; }
  isl::pw_aff constant(std::int64_t value) const;
  isl::set typeRanges(const isl::set &over);
  Expr saturated(Expr atom) const;
  Expr toExpr(const isl::ast_expr &e);
  std::optional<Box> computeBoxAround(const isl::set &set);

  IslContext isl_; // first, so that it outlives the objects below
  Precision precision_;
  std::map<std::string, Expr> atoms_;
  std::set<Expr> sizes_; // the host scalars in the bounds of counters
  std::map<Expr, Value> values_;
  std::map<Expr, Truth> truths_;
  isl::set misjudged_ = isl::set::empty(isl::space::unit(ctx()));
  int unknowns_ = 0, dataDepth_ = 0;
};

/// Both at once.
Truth meet(const Truth &a, const Truth &b);
/// The smallest box around a bounded set, as a set.
isl::set hullOf(const isl::set &set);
inline bool fillsItsBox(const isl::set &set) { return hullOf(set).is_subset(set); }
/// Its shadows on the axes, if it is their product. With a stride and a padding, each has few cases and the whole many.
std::optional<std::vector<isl::set>> factorsOf(const isl::set &set);
/// Whether the set has every corner of its box, and so the same span under any strides.
bool hasItsCorners(const isl::set &set);
bool isBounded(const isl::set &set);
std::vector<isl::id> parametersOf(const isl::set &set);

} // namespace systole
