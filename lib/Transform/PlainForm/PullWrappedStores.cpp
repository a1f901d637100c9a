// A lattice that pushes its values around a torus:
//
//   for x in [0, n): next[(x + 1) % n] = f(x)   becomes   for x in [0, n): next[x] = f(x > 0 ? x - 1 : n - 1)
//
// All stores of a nest then go to one cell. See test/differential/pushed_lattices.cpp.
#include "Statements.h"
#include "systole/IR/Build.h"
#include "systole/Polyhedral/Dependences.h"
#include "systole/Polyhedral/Sample.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kFarthestPush = 4;

class Puller {
public:
  explicit Puller(Nest nest) : nest_(std::move(nest)), sample_(nest_.counters(), Sample::Large) {}

  /// Nothing unless some store wraps around, and the order of the stores does not matter.
  std::optional<Nest> run() try {
    const auto isRagged = [&](Expr counter) { return nest_.varies(counter[0]) || nest_.varies(counter[1]); };
    if (std::ranges::any_of(nest_.counters(), isRagged))
      return std::nullopt;
    for (Store &store : nest_.body.stores)
      pull(store);
    return !periods_.empty() && areIndependent() ? std::optional(nest_) : std::nullopt;
  } catch (const isl::exception_quota &) {
    return std::nullopt;
  }

  /// Each must be at least kFarthestPush.
  const std::set<Expr> &periods() const { return periods_; }

private:
  /// By how many cells `place` turns the ring of its counter's values.
  std::optional<std::int64_t> turnOf(Expr place, Expr counter) {
    const auto there = sample_.valueOf(place), here = sample_.valueOf(counter);
    if (!there || !here || std::abs(*there - *here) > kFarthestPush || asInteger(counter[0]) != 0 ||
        !isInvariant(counter[1]) || asInteger(counter[1]).value_or(kFarthestPush) < kFarthestPush)
      return std::nullopt;
    model_.extendBudget();
    const Value value = model_.valueOf(place);
    const isl::pw_aff period = model_.valueOf(counter[1]).it, zero = model_.valueOf(index(0)).it;
    const isl::pw_aff moved = model_.valueOf(counter).it.add_constant(*there - *here);
    const Truth domain = model_.domainOf({counter});
    const isl::set cells = domain.it.intersect(domain.facts)
                               .intersect(value.facts)
                               .intersect(period.ge_set(zero.add_constant(kFarthestPush)));
    const isl::set turned =
        value.it.eq_set(moved).unite(value.it.eq_set(moved.add(period))).unite(value.it.eq_set(moved.sub(period)));
    const bool turns = cells.is_subset(turned.intersect(value.it.ge_set(zero)).intersect(value.it.lt_set(period)));
    return turns && model_.misjudged().is_empty() ? std::optional(*there - *here) : std::nullopt;
  }

  void pull(Store &store) {
    Substitution pulled;
    for (const Polynomial address = withoutWrapping(store.bytes); const auto &[monomial, factor] : address.terms())
      for (const Expr place : monomial) {
        const Expr counter = place->variables.size() == 1 ? place->variables[0] : Expr();
        if (!counter || place == counter || place->loads || !nest_.varies(counter) || pulled.contains(counter))
          continue;
        const std::optional<std::int64_t> turn = turnOf(place, counter);
        if (!turn)
          continue;
        const Expr period = counter[1], back = toIndex(counter) - index(*turn);
        const Expr source = *turn == 0  ? back
                            : *turn > 0 ? select(less(back, index(0)), back + period, back)
                                        : select(less(back, period), back, back - period);
        pulled[place] = convert(place.type(), counter);
        pulled[counter] = convert(counter.type(), source);
        periods_.insert(period);
      }
    Rewriter rewrite = substituter(pulled);
    for (Expr *part : {&store.bytes, &store.value, &store.guard})
      *part = rewrite(*part);
  }

  /// Whether each element that is stored has one store, and no load.
  bool areIndependent() {
    const std::vector<Access> accesses = accessesOf(nest_.body, nest_.loops);
    Plan plan;
    std::set<std::pair<Expr, Expr>> stored;
    for (const Access &access : accesses) {
      const auto [array, isNew] = plan.arrays.try_emplace(access.array);
      if ((!isNew && array->second.type != access.type) ||
          (access.writes && (access.bytes->loads || !stored.insert({access.array, access.bytes}).second)))
        return false;
      array->second.type = access.type;
    }
    const Verdict verdict =
        Dependences(model_, plan, accesses, 0)
            .judgeDistances([](const Access &write, const Access &other, const Dependences::Distance &distance) {
              return other.writes && write.bytes == other.bytes &&
                     std::ranges::count(distance, std::optional<std::int64_t>(0)) == std::ssize(distance);
            });
    return !verdict.blocked && verdict.checks.empty();
  }

  Nest nest_;
  Sample sample_;
  Model model_{Precision::Full};
  std::set<Expr> periods_;
};

bool pullNest(Statement &statement, PlainForm &form) {
  const std::optional<Nest> nest = asNest(statement);
  if (!nest)
    return false;
  Puller puller(*nest);
  const std::optional<Nest> pulled = puller.run();
  if (!pulled)
    return false;
  statement = asStatement(*pulled);
  form.gain(PlainForm::IfItFuses);
  for (const Expr period : puller.periods())
    if (const Expr holds = lessEqual(index(kFarthestPush), period);
        !isTrue(holds) && std::ranges::count(form.region.checks, holds, &Check::holds) == 0)
      form.region.checks.push_back({holds, fmt::format("'{}' is under {}", toString(period), kFarthestPush)});
  return true;
}

void pullIn(std::vector<Statement> &statements, PlainForm &form) {
  for (Statement &statement : statements)
    if (auto *loop = std::get_if<Loop>(&statement); loop && (!loop->rings.empty() || !pullNest(statement, form)))
      pullIn(loop->statements, form);
}

} // namespace

void pullWrappedStores(PlainForm &form) { pullIn(form.region.statements, form); }

} // namespace systole
