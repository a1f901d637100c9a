#include "systole/IR/Rewrite.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"

#include <algorithm>
#include <memory>
#include <ranges>
#include <unordered_set>

namespace systole {

namespace {

bool isPartOf(Expr part, std::span<const Expr> roots) {
  bool found = false;
  walk(roots, [&](Expr e) {
    found |= e == part;
    return part < e; // Operands are older than their users.
  });
  return found;
}

} // namespace

Expr Rewriter::operator()(Expr e) {
  if (const auto found = done_.find(e); found != done_.end())
    return found->second;
  Expr rewritten = before_ ? before_(e) : Expr();
  if (!rewritten) {
    std::vector<Expr> operands = e->operands;
    for (Expr &operand : operands)
      operand = (*this)(operand);
    rewritten = rebuild(e, operands);
    // With x replaced by x - 1, `x + 1` folds to an x that must stay.
    if (after_ && (rewritten->operands == operands || !isPartOf(rewritten, operands)))
      rewritten = after_(rewritten);
  }
  return done_[e] = rewritten;
}

Rewriter movingLoads(Move move) {
  return Rewriter([move = std::move(move)](Expr e) {
    std::vector<Expr> operands = e->operands;
    if (e.is(Op::Load))
      move(operands[0], operands[1]);
    return rebuild(e, operands);
  });
}

Rewriter substituter(Substitution substitution) {
  const bool onlyVariables = std::ranges::all_of(
      substitution, [](const auto &entry) { return entry.first.is(Op::Counter) || entry.first.is(Op::Carried); });
  return Rewriter({}, [substitution = std::move(substitution), onlyVariables](Expr e) {
    if (const auto found = substitution.find(e); found != substitution.end())
      return found->second;
    const auto replaced = [&](Expr variable) { return substitution.contains(variable); };
    return onlyVariables && std::ranges::none_of(e->variables, replaced) ? e : Expr();
  });
}

void walk(std::span<const Expr> roots, const std::function<bool(Expr)> &enter) {
  std::unordered_set<int> seen;
  std::vector<Expr> pending(roots.rbegin(), roots.rend());
  while (!pending.empty()) {
    const Expr e = pending.back();
    pending.pop_back();
    if (seen.insert(e->age).second && enter(e))
      pending.insert(pending.end(), e->operands.rbegin(), e->operands.rend());
  }
}

std::vector<Expr> collect(std::span<const Expr> roots, Op op) {
  std::vector<Expr> found;
  walk(roots, [&](Expr e) {
    if (e.is(op))
      found.push_back(e);
    return true;
  });
  std::ranges::sort(found);
  return found;
}

std::vector<Expr> paramsOutsideLoads(Expr root) {
  std::vector<Expr> found;
  walk(root, [&](Expr e) {
    if (e.is(Op::Param))
      found.push_back(e);
    return !e.is(Op::Load);
  });
  return found;
}

std::vector<Expr> hostScalarsOf(std::span<const Expr> roots) {
  std::vector<Expr> found;
  walk(roots, [&](Expr e) {
    if (isHostScalar(e) && e.type() != Type::Pointer)
      found.push_back(e);
    return !isHostScalar(e) && e.type() != Type::Pointer;
  });
  std::ranges::sort(found);
  return found;
}

bool isData(Expr e) {
  return e->loads || e->taps || std::ranges::any_of(e->variables, [](Expr v) { return v.is(Op::Carried); });
}

bool dataDecidesReads(std::span<const Expr> roots, Expr array) {
  return std::ranges::any_of(collect(roots, Op::Load),
                             [&](Expr read) { return read[0] == array && (isData(read[1]) || isData(read[2])); });
}

Expr resultOf(Expr fold, size_t variable) {
  return intern(Op::Result, Fold::of(fold).variables[variable].self.type(), {fold},
                static_cast<std::int64_t>(variable));
}

std::optional<std::int64_t> tripsOf(Expr counter) {
  const auto trips = toPolynomial(counter[1] - counter[0], 64).asConstant();
  return trips ? std::optional(std::max<std::int64_t>(*trips, 0)) : std::nullopt;
}

Expr tripsAfter(const Fold &fold) {
  const Expr position = toIndex(fold.counter);
  return fold.descending ? position - fold.counter[0] : fold.counter[1] - index(1) - position;
}

std::vector<Expr> unroll(const Fold &fold) {
  std::vector<Expr> values;
  values.reserve(fold.variables.size());
  for (const Fold::Variable &variable : fold.variables)
    values.push_back(variable.initial);
  const std::int64_t trips = tripsOf(fold.counter).value_or(0);
  Expr running = boolean(true);
  for (std::int64_t trip = 0; trip < trips; ++trip) {
    const Expr position = fold.counter[0] + index(fold.descending ? trips - 1 - trip : trip);
    Substitution state = {{fold.counter, convert(fold.counter.type(), position)}};
    for (size_t i = 0; i < values.size(); ++i)
      state[fold.variables[i].self] = values[i];
    Rewriter inState = substituter(std::move(state));
    running = both(running, inState(fold.proceed));
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = select(running, inState(fold.variables[i].next), values[i]);
  }
  return values;
}

bool fitsWrittenOut(const Fold &fold) {
  constexpr std::int64_t kMaxOperations = 25'000;
  std::int64_t operations = 0;
  walk(fold.node(), [&](Expr e) {
    ++operations;
    return !isInvariant(e);
  });
  return tripsOf(fold.counter).value_or(INT64_MAX) <= kMaxOperations / operations;
}

Rewriter unroller(std::function<bool(const Fold &)> wanted) {
  auto unrolled = std::make_shared<std::map<Expr, std::vector<Expr>>>();
  return Rewriter([wanted = std::move(wanted), unrolled](Expr e) {
    if (!e.is(Op::Result) || !wanted(Fold::of(e[0])))
      return e;
    std::vector<Expr> &values = (*unrolled)[e[0]];
    if (values.empty())
      values = unroll(Fold::of(e[0]));
    return values[static_cast<size_t>(e->value)];
  });
}

} // namespace systole
