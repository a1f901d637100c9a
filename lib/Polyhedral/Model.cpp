#include "systole/Polyhedral/Model.h"

#include "systole/IR/Build.h"
#include "systole/Polyhedral/Intricacy.h"
#include "systole/Polyhedral/Sample.h"

#include <isl/constraint.h>

#include <algorithm>
#include <bit>

namespace systole {
namespace {

/// How far to look into arithmetic on data for a clamp or a mask that bounds it.
constexpr int kDeepestData = 6;
/// `a % n` is modelled for -n < a < kPeriods * n.
constexpr int kPeriods = 3;

template <class T, class A, class B> Modelled<T> from(const T &it, const Modelled<A> &a, const Modelled<B> &b) {
  return {it, a.facts.intersect(b.facts), a.exact.intersect(b.exact)};
}
template <class T, class A> Modelled<T> from(const T &it, const Modelled<A> &a) { return {it, a.facts, a.exact}; }

Value choose(const Truth &condition, const Value &whenTrue, const Value &whenFalse) {
  const isl::set otherwise = condition.it.complement();
  return {whenTrue.it.intersect_params(condition.it).union_add(whenFalse.it.intersect_params(otherwise)).coalesce(),
          condition.facts.intersect(whenTrue.facts).intersect(whenFalse.facts),
          condition.exact.intersect(
              condition.it.intersect(whenTrue.exact).unite(otherwise.intersect(whenFalse.exact)).coalesce())};
}

/// Moves each bound on a column of `loose` in, until it touches `exact`. Each takes one integer program, and none of
/// those has parameters.
isl::set movedIn(isl::set loose, const isl::set &exact) {
  const unsigned columns = loose.tuple_dim() - 1;
  std::vector<isl::aff> bounds;
  loose.foreach_basic_set([&](const isl::basic_set &piece) {
    isl_constraint_list *all = isl_basic_set_get_constraint_list(piece.get());
    for (int i = 0; i < isl_constraint_list_size(all); ++i) {
      isl_constraint *constraint = isl_constraint_list_get_at(all, i);
      if (columns > 0 && isl_constraint_involves_dims(constraint, isl_dim_set, 1, columns) == isl_bool_true)
        if (isl_aff *bound = isl_constraint_get_aff(constraint))
          bounds.push_back(isl::manage(bound));
      isl_constraint_free(constraint);
    }
    isl_constraint_list_free(all);
  });
  for (const isl::aff &bound : bounds)
    if (const isl::val slack = exact.min_val(bound); slack.is_int() && slack.is_pos())
      loose = loose.intersect(bound.ge_set(bound.scale(0).add_constant(slack)));
  return loose.coalesce();
}

} // namespace

std::set<Expr> Model::masksIn(Expr guard) {
  std::vector<Expr> conjuncts = conjunctsOf(guard);
  std::ranges::stable_sort(conjuncts, {}, [](Expr conjunct) { return Intricacy(conjunct).weight(); });
  std::set<Expr> masks;
  Intricacy kept;
  for (const Expr conjunct : conjuncts) {
    Intricacy more = kept;
    more.add(conjunct);
    if (more.suits(precision_) && (precision_ != Precision::Linear || isInvariant(conjunct)))
      kept = more;
    else if (isInvariant(conjunct))
      truths_.insert_or_assign(conjunct, asFlag(conjunct));
    else
      masks.insert(conjunct);
  }
  return masks;
}

Value Model::subscriptOf(const Polynomial &subscript, bool writes) {
  Intricacy intricacy;
  for (const auto &[monomial, coefficient] : subscript.terms())
    for (const Expr atom : monomial)
      if (!isInvariant(atom))
        intricacy.add(atom, coefficient);
  return (writes ? intricacy.suitsStore() : intricacy.suits(precision_)) ? valueOf(subscript) : unknown(Type::I64);
}

/// An invariant condition as one parameter, which says nothing of those in it.
Truth Model::asFlag(Expr condition) { return {parameter(idOf(condition)).gt_set(constant(0)), universe(), universe()}; }

Truth meet(const Truth &a, const Truth &b) { return from(a.it.intersect(b.it), a, b); }

std::vector<isl::id> parametersOf(const isl::set &set) {
  std::vector<isl::id> ids(static_cast<size_t>(std::max(isl_set_dim(set.get(), isl_dim_param), 0)));
  for (unsigned i = 0; i < ids.size(); ++i)
    ids[i] = IslContext::own(set.ctx(), isl_set_get_dim_id(set.get(), isl_dim_param, i));
  return ids;
}

isl::id Model::idOf(Expr variable) {
  const std::string name = "v" + std::to_string(variable->age);
  if (atoms_.emplace(name, variable).second && variable.is(Op::Counter))
    std::ranges::copy(hostScalarsOf(variable->operands), std::inserter(sizes_, sizes_.end()));
  return isl::id(ctx(), name);
}

Expr Model::atomOf(const isl::id &id) const {
  const auto found = atoms_.find(id.name());
  return found != atoms_.end() ? found->second : Expr();
}

isl::set Model::eliminate(isl::set set, const std::function<bool(Expr)> &keep) const {
  for (const isl::id &id : parametersOf(set))
    if (const Expr atom = atomOf(id); !atom || (atom.is(Op::Counter) && !(keep && keep(atom))))
      set = set.project_out_param(id);
  return set.coalesce();
}

// The counters are projected out over the rationals, which keeps their bounds. Done exactly, `8 * x + 4` for x >= 0
// would give a stride, and without that stride might seem to start at -4, in the row before.
isl::set Model::relaxed(const isl::set &set, bool isTight) const {
  if (precision_ == Precision::Full)
    return eliminate(set);
  isl::set rest = IslContext::own(ctx(), isl_set_remove_divs(set.copy()));
  for (const isl::id &id : parametersOf(rest))
    if (const Expr atom = atomOf(id); !atom || atom.is(Op::Counter)) {
      const auto at = static_cast<unsigned>(isl_set_find_dim_by_id(rest.get(), isl_dim_param, id.get()));
      rest = IslContext::own(ctx(), isl_set_remove_dims(rest.release(), isl_dim_param, at, 1));
    }
  return isTight ? movedIn(rest.coalesce(), set) : rest.coalesce();
}

isl::pw_aff Model::constant(std::int64_t value) const { return universe().pw_aff_on_domain(isl::val(ctx(), value)); }

Value Model::unknown(Type type) {
  const isl::pw_aff u = parameter(isl::id(ctx(), "u" + std::to_string(unknowns_++)));
  const isl::set range = u.ge_set(constant(minOf(type))).intersect(u.le_set(constant(maxOf(type))));
  return {u, bytesOf(type) < 4 ? range : universe(), universe().complement()};
}

/// `value` where it is `known` to be that of `e`.
Value Model::orUnknown(const Value &value, const isl::set &known, Expr e) {
  const Truth domain = domainOf(e->variables);
  if (domain.it.intersect(domain.facts).intersect(value.facts).is_subset(known))
    return value;
  return choose({known, value.facts, value.exact}, value, unknown(e.type()));
}

/// Leaves it to a run-time check that `holds` in every cell, unless that is false in a typical one.
bool Model::assume(const isl::set &holds, const Value &value, Expr e) {
  if (isData(e))
    return false;
  const Truth domain = domainOf(e->variables);
  const isl::set cells = domain.it.intersect(domain.facts).intersect(value.facts);
  isl::set wrong = eliminate(cells.subtract(holds));
  wrong = wrong.intersect(typeRanges(wrong));
  isl::set typical = wrong;
  const Sample sample = Sample(e->variables, Sample::Large).noteFinerGrids({e});
  for (const isl::id &id : parametersOf(wrong))
    if (const auto usual = sample.valueOf(atomOf(id)))
      typical = typical.intersect(parameter(id).eq_set(constant(*usual)));
  if (!typical.is_empty())
    return false;
  // The sample may have no cells, and then says nothing.
  if (!wrong.is_empty() && eliminate(cells).intersect(typeRanges(wrong)).is_subset(wrong))
    return false;
  misjudged_ = misjudged_.unite(wrong).coalesce();
  return true;
}

isl::set Model::typeRanges(const isl::set &over) {
  isl::set ranges = universe();
  for (const isl::id &id : parametersOf(over)) {
    const Expr atom = atomOf(id);
    if (atom && bytesOf(atom.type()) < 8)
      ranges = ranges.intersect(parameter(id).ge_set(constant(minOf(atom.type()))))
                   .intersect(parameter(id).le_set(constant(maxOf(atom.type()))));
  }
  return ranges;
}

Value Model::valueOf(const Polynomial &polynomial) {
  Value sum = exactly(constant(0));
  for (const auto &[monomial, coefficient] : polynomial.terms()) {
    // Conditions switch a term on and off. Of the other factors, isl can take only one.
    Monomial factors;
    std::ranges::copy_if(monomial, std::back_inserter(factors), [](Expr atom) { return atom.type() != Type::Bool; });
    Value term = exactly(constant(1));
    if (factors.size() == 1)
      term = valueOf(factors[0]);
    else if (!factors.empty())
      term = std::ranges::all_of(factors, isInvariant) ? exactly(parameter(idOf(Polynomial(factors, 1).toExpr())))
                                                       : unknown(Type::I64);
    if (!monomial.empty() && (coefficient > kLargestFactor || coefficient < -kLargestFactor)) {
      const Expr product = Polynomial(monomial, coefficient).toExpr();
      term = isInvariant(product) ? exactly(parameter(idOf(product))) : unknown(Type::I64);
      sum = from(sum.it.add(term.it), sum, term);
      continue;
    }
    for (const Expr atom : monomial)
      if (atom.type() == Type::Bool)
        term = choose(truthOf(atom), term, exactly(constant(0)));
    sum = from(sum.it.add(term.it.scale(isl::val(ctx(), coefficient))), sum, term);
  }
  return sum;
}

/// A 64-bit unsigned value is modelled by the signed one with the same bits.
Value Model::valueOf(Expr e) {
  if (const auto found = values_.find(e); found != values_.end())
    return found->second;
  const int depth = isData(e) ? 1 : 0;
  dataDepth_ += depth;
  const Value value = dataDepth_ > kDeepestData ? unknown(e.type()) : computeValue(e);
  dataDepth_ -= depth;
  return values_.emplace(e, value).first->second;
}

Value Model::residueOf(Expr e) {
  const Polynomial residue = toResidue(e);
  return residue == Polynomial::atom(e) && mayWrap(e) ? unknown(e.type()) : valueOf(residue);
}

/// For operations that care whether a 64-bit unsigned value is huge.
Value Model::operandOf(Expr e) {
  const Value value = valueOf(e);
  return e.type() == Type::U64 ? orUnknown(value, value.it.ge_set(constant(0)), e) : value;
}

Value Model::computeValue(Expr e) {
  const Type type = e.type();
  if (type == Type::Bool)
    return choose(truthOf(e), exactly(constant(1)), exactly(constant(0)));
  if (const Polynomial polynomial = toPolynomial(e, 64); polynomial != Polynomial::atom(e))
    return valueOf(polynomial);
  if (e.is(Op::Counter) || isInvariant(e))
    return exactly(parameter(idOf(e)));
  if (!mayWrap(e) && !isData(e) && !Intricacy(e).suits(Precision::Full))
    return unknown(type);

  if (mayWrap(e) && !isData(e)) {
    const Value residue = residueOf(e);
    const isl::val period = isl::val(ctx(), std::int64_t{1} << std::min(bitsOf(type), 32));
    if (bytesOf(type) < 4) { // A remainder makes all that follows slow, and a short counter never needs it.
      const isl::pw_aff min = constant(minOf(type));
      return assume(residue.it.ge_set(min).intersect(residue.it.le_set(constant(maxOf(type)))), residue, e)
                 ? residue
                 : from(residue.it.sub(min).mod(period).add(min), residue);
    }
    const isl::set fits =
        residue.it.le_set(constant(maxOf(type))).intersect(residue.it.ge_set(constant(minOf(Type::I32))));
    if (!assume(fits, residue, e))
      return unknown(type);
    const Truth negative = from(residue.it.lt_set(constant(0)), residue);
    return isSigned(type) ? residue : choose(negative, from(residue.it.add_constant(period), residue), residue);
  }
  switch (e->op) {
  case Op::Convert:
    return e[0].type() == Type::Bool ? valueOf(e[0]) : unknown(type);
  case Op::Select:
    return choose(truthOf(e[0]), valueOf(e[1]), valueOf(e[2]));
  case Op::Min:
  case Op::Max:
    return choose(compare(Op::Lt, e[0], e[1]), valueOf(e[e.is(Op::Min) ? 0 : 1]), valueOf(e[e.is(Op::Min) ? 1 : 0]));
  case Op::Abs: {
    const Value operand = valueOf(e[0]);
    return from(operand.it.max(operand.it.neg()), operand);
  }
  case Op::Div:
  case Op::Rem:
  case Op::Shr:
  case Op::And:
    return divisionOf(e);
  default:
    return unknown(type);
  }
}

/// With x < 64, `(x + 65) % 64` is x + 1 or x - 63. isl takes two pieces far faster than a quotient.
std::optional<Value> Model::wrappedAround(Expr e) {
  constexpr std::int64_t kShortestRing = 8; // A shorter period is a colour.
  const std::int64_t period = asInteger(e[1]).value_or(0) + (e.is(Op::And) ? 1 : 0);
  const bool isRemainder = e.is(Op::Rem) || (e.is(Op::And) && std::has_single_bit(static_cast<std::uint64_t>(period)));
  const std::optional<Reach> reach = isRemainder && period >= kShortestRing ? reachOf(e[0]) : std::nullopt;
  if (!reach || !isSigned(e.type()) || (e.is(Op::Rem) && reach->min < 0))
    return std::nullopt;
  const std::int64_t first = floorDivide(reach->min, period), last = floorDivide(reach->max, period);
  if (last - first >= kPeriods)
    return std::nullopt;
  const Value a = valueOf(e[0]);
  const auto lessPeriods = [&](std::int64_t count) { return from(a.it.sub(constant(count * period)), a); };
  Value rest = lessPeriods(first);
  for (std::int64_t count = first + 1; count <= last; ++count)
    rest = choose(from(a.it.ge_set(constant(count * period)), a), lessPeriods(count), rest);
  return rest;
}

Value Model::divisionOf(Expr e) {
  const std::int64_t by = asInteger(e[1]).value_or(0);
  if (const std::optional<Value> wrapped = wrappedAround(e))
    return *wrapped;
  if (e.is(Op::And) && by == 1 && e[0].is(Op::Xor)) // The colour of a checkerboard.
    return valueOf(binary(Op::And, e[0][0] + e[0][1], e[1]));
  if (e.is(Op::And) && by > 0 && by < kLargestFactor && std::has_single_bit(static_cast<std::uint64_t>(by) + 1)) {
    const Value bits = residueOf(e[0]);
    return from(bits.it.mod(isl::val(ctx(), by + 1)), bits);
  }
  if (const std::int64_t mask = e.is(Op::And) && by != 0 ? toResidue(e[1]).constantTerm() : 0;
      mask < 0 && mask >= -kLargestFactor && std::has_single_bit(static_cast<std::uint64_t>(-mask))) {
    const Value a = valueOf(e[0]); // `x & ~1` rounds down.
    return from(a.it.sub(a.it.mod(isl::val(ctx(), -mask))), a);
  }
  if (e.is(Op::And) && by > 0 && by < kLargestFactor) { // Some of the mask's bits.
    const Value steps = unknown(Type::I64);
    const isl::pw_aff bits = steps.it.scale(isl::val(ctx(), by & -by));
    return {bits, bits.ge_set(constant(0)).intersect(bits.le_set(constant(by))), steps.exact};
  }
  if (e.is(Op::And) || (e.is(Op::Shr) && (by <= 0 || by > 40)) || (e.is(Op::Div) && by <= 0))
    return unknown(e.type());
  const Value a = operandOf(e[0]);
  if (e.is(Op::Shr))
    return from(a.it.scale_down(isl::val(ctx(), std::int64_t{1} << by)).floor(), a);
  if (by > 0)
    return from(e.is(Op::Div) ? a.it.tdiv_q(constant(by)) : a.it.tdiv_r(constant(by)), a);
  return isInvariant(e[1]) ? remainderOf(a, valueOf(e[1])) : unknown(e.type());
}

Value Model::remainderOf(const Value &a, const Value &b) {
  const isl::pw_aff u = unknown(Type::I64).it, none = constant(0);
  isl::set facts = universe().complement(), exact = facts;
  for (int quotient = 0; quotient < kPeriods; ++quotient) {
    const isl::pw_aff rest = a.it.sub(b.it.scale(quotient));
    const isl::set period = (quotient == 0 ? rest.neg().lt_set(b.it) : rest.ge_set(none)).intersect(rest.lt_set(b.it));
    facts = facts.unite(period.intersect(u.eq_set(rest)));
    exact = exact.unite(period);
  }
  const isl::set bounded =
      u.lt_set(b.it).intersect(u.neg().lt_set(b.it)).intersect(u.ge_set(none).unite(a.it.lt_set(none)));
  // Whatever the divisor, as one of size_t that only looks negative, a remainder lies between zero and the dividend.
  const isl::set between = u.ge_set(none).intersect(u.le_set(a.it)).unite(u.le_set(none).intersect(u.ge_set(a.it)));
  const isl::set byNegative = between.intersect(b.it.le_set(none));
  exact = exact.coalesce();
  return from(u, from(u, a, b), Value{u, facts.unite(bounded.unite(byNegative).subtract(exact)), exact});
}

Truth Model::compare(Op op, Expr a, Expr b) {
  const isl::pw_aff none = constant(0);
  // In `unsigned(x) < unsigned(w)`, the bound must stay w, and not become a parameter of its own.
  const auto isCast = [](Expr e) { return e.is(Op::Convert) && e.type() == Type::U32 && e[0].type() == Type::I32; };
  const bool areCasts = isCast(a) && isCast(b);
  const Value left = valueOf(areCasts ? a[0] : a), right = valueOf(areCasts ? b[0] : b);
  if (op == Op::Eq || op == Op::Ne)
    return from(op == Op::Eq ? left.it.eq_set(right.it) : left.it.ne_set(right.it), left, right);
  isl::set holds = op == Op::Lt ? left.it.lt_set(right.it) : left.it.le_set(right.it);
  if (areCasts || a.type() == Type::U64) { // What looks negative is larger than all that does not.
    // With a shift, as in `unsigned(y + j - pad) < unsigned(h)`, the cases of a negative h would be too many.
    const bool isSize = areCasts && isHostScalar(b[0]) && !isInvariant(a) &&
                        toResidue(a).hasAtom([](Expr atom) { return isHostScalar(atom); }) &&
                        assume(right.it.ge_set(none), right, a);
    const isl::set leftHuge = left.it.lt_set(none),
                   rightHuge = isSize ? universe().complement() : right.it.lt_set(none);
    holds = holds.subtract(leftHuge.subtract(rightHuge)).unite(rightHuge.subtract(leftHuge)).coalesce();
  }
  return from(holds, left, right);
}

Truth Model::truthOf(Expr condition) {
  if (const auto found = truths_.find(condition); found != truths_.end())
    return found->second;
  const auto compute = [&]() -> Truth {
    if (condition.is(Op::Constant))
      return {isTrue(condition) ? universe() : universe().complement(), universe(), universe()};
    if (condition.is(Op::And))
      return meet(truthOf(condition[0]), truthOf(condition[1]));
    if (condition.is(Op::Or)) {
      const Truth a = truthOf(condition[0]), b = truthOf(condition[1]);
      return {a.it.unite(b.it).coalesce(), a.facts.intersect(b.facts),
              a.exact.intersect(b.exact.unite(a.it)).coalesce()};
    }
    if (condition.is(Op::Not)) {
      const Truth inner = truthOf(condition[0]);
      return from(inner.it.complement().coalesce(), inner);
    }
    if (condition.is(Op::Select))
      return truthOf(either(both(condition[0], condition[1]), both(negate(condition[0]), condition[2])));
    if (isComparison(condition) && !isFloat(condition[0].type()) && (!isData(condition) || dataDepth_ > 0))
      return compare(condition->op, condition[0], condition[1]);
    if (isInvariant(condition))
      return asFlag(condition);
    const Value flag = unknown(Type::I64);
    return from(flag.it.gt_set(constant(0)), flag);
  };
  return truths_.emplace(condition, compute()).first->second;
}

Truth Model::domainOf(std::vector<Expr> counters) {
  for (size_t i = 0; i < counters.size(); ++i)
    for (const Expr inner : std::vector(counters[i]->variables))
      if (std::ranges::find(counters, inner) == counters.end())
        counters.push_back(inner);
  Truth domain = truthOf(boolean(true));
  for (const Expr counter : counters) {
    if (!counter.is(Op::Counter))
      continue;
    const isl::pw_aff position = parameter(idOf(counter));
    const Value lower = valueOf(counter[0]), upper = valueOf(counter[1]);
    domain = meet(domain, from(position.ge_set(lower.it), lower));
    if (asInteger(counter[1]) != INT64_MAX)
      domain = meet(domain, from(position.lt_set(upper.it), upper));
  }
  return domain;
}

} // namespace systole
