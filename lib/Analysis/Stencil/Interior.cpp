#include "Interior.h"

#include "systole/IR/Build.h"
#include "systole/Polyhedral/Intricacy.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace systole {
namespace {

constexpr std::int64_t kWindowMargin = 16, kWidestMargin = 256;

class Resolver {
public:
  Resolver(const Nest &nest, const Sample &sample, Precision precision)
      : nest_(nest), counters_(nest.counters()), sample_(sample), precision_(precision) {}

  Expr resolve(Expr e) {
    if (e.is(Op::Load))
      return rebuild(e, {e[0], resolveAddress(e[1]), e[2]});
    if (e->loads || !nest_.varies(e) || isCell(e))
      return e;
    tentative_.clear();
    const Expr resolved = decide(e);
    return resolved ? commit(resolved) : e;
  }

  /// Drops the wrap-around from each term in which it cannot happen.
  Expr resolveAddress(Expr bytes) {
    bool changed = false;
    const Polynomial address = toPolynomial(bytes, 64, [&](Expr atom) -> std::optional<Polynomial> {
      tentative_.clear();
      if (!mayWrap(atom) || atom->loads || !nest_.varies(atom))
        return std::nullopt;
      const auto value = linear(atom);
      changed |= value && commit(atom);
      return value;
    });
    const Expr collected = address.toExpr(); // `i - (i - 2 + k)` does not move with the cells.
    return changed || collected->variables.size() < bytes->variables.size() ? collected : bytes;
  }

  /// Each is at least zero.
  const std::set<Polynomial> &constraints() const { return constraints_; }

private:
  bool isCell(Expr e) const { return std::ranges::count(counters_, e) > 0; }

  Expr commit(Expr resolved) {
    constraints_.insert(tentative_.begin(), tentative_.end());
    return resolved;
  }

  Expr decide(Expr e) {
    if (e.is(Op::Counter)) { // Of a tap loop that is clipped at the border.
      const auto lower = linear(e[0]), upper = linear(e[1]);
      return lower && upper ? rebuild(e, {lower->toExpr(), upper->toExpr()}) : Expr();
    }
    if (e.is(Op::Select) && isInteger(e.type())) { // Between border rules, which agree in the interior.
      if (const std::optional<bool> usual = holdsForLargeGrids(e[0]))
        return e[*usual ? 1 : 2];
      const auto one = linear(e[1]);
      return one && one == linear(e[2]) ? e[1] : Expr();
    }
    if (e->operands.empty() || !isInteger(e[0].type()))
      return {};
    if (e.is(Op::Abs)) {
      const auto positive = holds(Op::Le, zero(e.type()), e[0]);
      return !positive ? Expr() : *positive ? e[0] : unary(Op::Neg, e[0]);
    }
    if (e.is(Op::Min) || e.is(Op::Max)) {
      // Strictly or not, whichever keeps the counter's side for more cells.
      const bool flip = nest_.varies(e[0]) != e.is(Op::Min);
      const auto ordered = holds(Op::Le, e[flip ? 1 : 0], e[flip ? 0 : 1]);
      return !ordered ? Expr() : e[(*ordered != flip) == e.is(Op::Min) ? 0 : 1];
    }
    if (isComparison(e)) {
      const auto answer = holds(e->op, e[0], e[1]);
      return answer ? boolean(*answer) : Expr();
    }
    const auto mask = e.is(Op::And) ? asInteger(e[1]) : std::nullopt;
    if (mask > 0 && std::has_single_bit(static_cast<std::uint64_t>(*mask) + 1))
      return remainder(e[0], index(*mask) + index(1));
    return e.is(Op::Rem) && !nest_.varies(e[1]) ? remainder(e[0], toIndex(e[1])) : Expr();
  }

  /// For a test such as `n == 1`, by which a border rule looks after the smallest grids.
  std::optional<bool> holdsForLargeGrids(Expr test) {
    if (!isComparison(test) || !isInvariant(test) || !isInteger(test[0].type()) || !sample_.isSize(test))
      return std::nullopt;
    const std::int64_t gap = sample_.valueOf(toIndex(test[1]) - toIndex(test[0])).value_or(0);
    return std::abs(gap) > kWidestMargin ? holds(test->op, test[0], test[1]) : std::nullopt;
  }

  Expr remainder(Expr a, Expr modulus) {
    const auto value = linear(a);
    const auto typical = value ? sample_.valueOf(value->toExpr()) : std::nullopt, period = sample_.valueOf(modulus);
    if (!value || !typical || !period || *typical < 0 || *period <= 0)
      return {};
    const Polynomial size = toPolynomial(modulus, 64), rest = *value - size * (*typical / *period);
    return require(rest) && require(size - 1 - rest) ? rest.toExpr(a.type()) : Expr();
  }

  std::optional<bool> holds(Op op, Expr a, Expr b) {
    const auto left = linear(a), right = linear(b);
    if (!left || !right)
      return std::nullopt;
    const Polynomial gap = *right - *left;
    const auto typical = sample_.valueOf(gap.toExpr());
    if (!typical)
      return std::nullopt;
    const bool below = op == Op::Le ? *typical >= 0 : *typical > 0;
    const bool strictly = op == Op::Eq || op == Op::Ne || below == (op == Op::Lt);
    // A 64-bit unsigned value that looks negative is huge, so the lesser side must not be.
    if (!require(gap * (below ? 1 : -1) - (strictly ? 1 : 0)) ||
        (a.type() == Type::U64 && !require(below ? *left : *right)))
      return std::nullopt;
    return op == Op::Eq || op == Op::Ne ? op == Op::Ne : below;
  }

  /// The value of `e`, given that nothing in it wraps.
  std::optional<Polynomial> linear(Expr e) {
    bool fits = true;
    const Polynomial value = toPolynomial(e, 64, [&](Expr atom) -> std::optional<Polynomial> {
      if (!mayWrap(atom) || isInvariant(atom))
        return std::nullopt;
      Polynomial inner = toResidue(atom);
      fits = fits && !inner.hasAtom([&](Expr part) { return mayWrap(part) && !isInvariant(part); }) &&
             require(inner - minOf(atom.type())) && require(maxOf(atom.type()) - inner);
      return inner;
    });
    return fits ? std::optional(value) : std::nullopt;
  }

  /// Accepts `p >= 0` for all taps, if it bounds one counter and cuts off no more than a margin.
  bool require(const Polynomial &p) {
    Polynomial worst;
    Expr bounded;
    for (const auto &[monomial, coefficient] : p.terms()) {
      const bool isCounter = monomial.size() == 1 && monomial[0].is(Op::Counter);
      if (isCounter && isCell(monomial[0]) && std::exchange(bounded, monomial[0]))
        return false;
      if (isCounter ? coefficient > kLargestFactor || coefficient < -kLargestFactor
                    : !std::ranges::all_of(monomial, isInvariant))
        return false;
      const auto taps =
          isCounter && !isCell(monomial[0]) ? reachOf(Polynomial(monomial, coefficient).toExpr()) : std::nullopt;
      if (isCounter && !isCell(monomial[0]) && !taps)
        return false;
      worst += taps ? Polynomial(taps->min) : Polynomial(monomial, coefficient);
    }
    if (const auto constant = worst.asConstant())
      return *constant >= 0;
    const auto holdsAt = [&](const Substitution &where) {
      return sample_.valueOf(worst.toExpr(), where).value_or(-1) >= 0;
    };
    const auto first = bounded ? sample_.valueOf(bounded[0]) : 0, end = bounded ? sample_.valueOf(bounded[1]) : 0;
    if (!first || !end)
      return false;
    // With a constant size, even `x % 2` is a shift of x between margins that leave only the middle.
    const std::int64_t cells = *end - *first;
    const std::int64_t margin = std::min(std::clamp(cells / 4, kWindowMargin, kWidestMargin), (cells - 1) / 2);
    const auto at = [&](std::int64_t place) {
      return bounded ? Substitution{{bounded, integer(bounded.type(), place)}} : Substitution{};
    };
    if (!holdsAt(at(*first + margin)) || !holdsAt(at(*end - 1 - margin)))
      return false;
    Intricacy more = intricacy_;
    more.add(worst.toExpr());
    if (!more.suits(precision_))
      return false;
    intricacy_ = std::move(more);
    tentative_.push_back(worst);
    return true;
  }

  const Nest &nest_;
  const std::vector<Expr> counters_;
  const Sample &sample_;
  Precision precision_;
  Intricacy intricacy_; // of the constraints
  std::vector<Polynomial> tentative_;
  std::set<Polynomial> constraints_;
};

/// The variables that are only added to counters, as `pad` is in `y + j - pad < h`.
std::set<Expr> shiftsIn(const Nest &nest) {
  std::set<Expr> shifts, sizes;
  walk(expressionsOf(nest.body), [&](Expr e) {
    const bool isSum = e.is(Op::Add) || e.is(Op::Sub);
    for (const Expr operand : e->operands)
      if (nest.varies(e) && isInvariant(operand) && isInteger(operand.type()) && !e.is(Op::Select))
        for (const Expr scalar : hostScalarsOf({&operand, 1}))
          (isSum ? shifts : sizes).insert(scalar);
    return !isInvariant(e) && !e.is(Op::Counter);
  });
  const Sample ofBounds(nest.counters(), Sample::Large);
  std::erase_if(shifts, [&](Expr scalar) { return sizes.contains(scalar) || ofBounds.isSize(scalar); });
  return shifts;
}

/// Those that are taken from counters, whatever else is done with them: unsigned code tests `y + j >= pad` first.
std::set<Expr> subtractedIn(const Nest &nest) {
  const Sample ofBounds(nest.counters(), Sample::Large);
  std::set<Expr> scalars;
  for (const Expr difference : collect(expressionsOf(nest.body), Op::Sub))
    if (const Expr by = difference[1];
        isUnsigned(by.type()) && nest.varies(difference) && isInvariant(by) && !ofBounds.isSize(by))
      std::ranges::copy(hostScalarsOf({&by, 1}), std::inserter(scalars, scalars.end()));
  return scalars;
}

/// Those that say which taps of a padded window count, as in `i < r + 7`. They are small in `min(x + r, w - 1)` too.
std::set<Expr> radiiIn(const Nest &nest) {
  std::set<Expr> taps, radii;
  for (const Expr fold : collect(expressionsOf(nest.body), Op::Fold))
    if (tripsOf(fold[0]))
      taps.insert(fold[0]);
  walk(expressionsOf(nest.body), [&](Expr e) {
    if (isComparison(e) && !e->loads && e->variables.size() == 1 && taps.contains(e->variables[0]))
      std::ranges::copy(hostScalarsOf({&e, 1}), std::inserter(radii, radii.end()));
    return true;
  });
  for (const Expr counter : nest.counters()) // Of `n + taps - 1` cells, one must stay large.
    if (const std::vector<Expr> sizes = hostScalarsOf({&counter, 1}); std::ranges::includes(radii, sizes))
      for (const Expr size : sizes)
        radii.erase(size);
  return radii;
}

} // namespace

std::vector<Sample> samplesOf(const Nest &nest) {
  std::vector samples = {Sample(nest.counters(), Sample::Large), Sample(nest.counters(), Sample::Small)};
  const std::set<Expr> shifts = shiftsIn(nest), subtracted = subtractedIn(nest);
  if (const std::set<Expr> radii = radiiIn(nest); !radii.empty())
    samples.emplace(samples.begin(), nest.counters(), Sample::Large, radii);
  if (!shifts.empty())
    samples.emplace_back(nest.counters(), Sample::Large, shifts);
  if (!subtracted.empty() && subtracted != shifts)
    samples.emplace_back(nest.counters(), Sample::Large, subtracted);
  for (Sample &sample : samples)
    sample.noteFinerGrids(expressionsOf(nest.body));
  return samples;
}

Interior findInterior(Model &model, const Nest &nest, const Sample &sample) {
  Resolver resolver(nest, sample, model.precision());
  Rewriter resolve([&](Expr e) { return resolver.resolve(e); },
                   [](Expr e) { return e->variables.empty() && !e->loads ? e : Expr(); });
  Interior interior = {nest.body, {}};
  rewriteAll(interior.body, std::ref(resolve));
  for (Store &store : interior.body.stores)
    store.bytes = resolver.resolveAddress(store.bytes);

  // Only the tightest of the constraints that differ in their constant matters.
  std::map<Polynomial, std::int64_t> tightest;
  for (const Polynomial &constraint : resolver.constraints()) {
    const auto entry = tightest.emplace(constraint - constraint.constantTerm(), constraint.constantTerm()).first;
    entry->second = std::min(entry->second, constraint.constantTerm());
  }
  isl::set all = model.universe();
  isl::id_list names(model.ctx(), 0);
  for (const Expr counter : nest.counters()) {
    const isl::pw_aff position = model.parameter(model.idOf(counter));
    const auto bound = [&](Expr e) { return isInvariant(e) ? model.valueOf(e).it : model.parameter(model.idOf(e)); };
    all = all.intersect(position.ge_set(bound(counter[0]))).intersect(position.lt_set(bound(counter[1])));
    names = names.add(model.idOf(counter));
  }
  isl::set inside = all;
  for (const auto &[terms, constant] : tightest)
    inside = inside.intersect(model.valueOf(terms + constant).it.ge_set(model.valueOf(index(0)).it));
  if (!isFalse(model.toExpr(all.subtract(inside))))
    interior.box = model.boxAround(
        inside.unbind_params(isl::multi_id(isl::space::unit(model.ctx()).add_unnamed_tuple(names.size()), names)));
  return interior;
}

} // namespace systole
