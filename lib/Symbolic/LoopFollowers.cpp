// LoopRunner: integers that each iteration works out for the next from the counters alone, and so need not be carried.
// In `for (t = first, now = t % 2; ...; ++t, now = t % 2)`, now is t % 2. With `now = (now + 1) % 3`, it is its first
// value plus the trips, modulo 3. See time_levels.c.
#include "systole/Symbolic/LoopRunner.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

constexpr int kLongestChain = 4; // as in `past = now, now = next, next = (t + 2) % 3`
constexpr std::int64_t kMaxLevels = 6;

/// A variable that goes round 0..period - 1, gaining `step` modulo the period.
struct Round {
  std::int64_t period, step;
};

std::optional<Round> roundOf(Expr symbol, Expr next) {
  if (next->variables != std::vector{symbol})
    return std::nullopt;
  for (std::int64_t period = 2; period <= kMaxLevels; ++period)
    for (const std::int64_t step : {std::int64_t{1}, period - 1}) {
      std::int64_t at = 0;
      while (at < period && asInteger(substitute(next, {{symbol, integer(symbol.type(), at)}})) == (at + step) % period)
        ++at;
      if (at == period)
        return Round{period, step};
    }
  return std::nullopt;
}

} // namespace

/// That one `mayGoRound` is an assumption, which only a loop that could not be translated otherwise makes.
bool LoopRunner::mayFollow(const Cell &cell, bool mayGoRound, int depth) const {
  const Variable &variable = variables_.at(cell);
  const Expr next = nexts_.at(cell), initial = valueIn(entry_, cell);
  if (depth == kLongestChain || variable.array || !isInteger(variable.symbol.type()) || next->loads || initial->loads ||
      (!cycle_.empty() && cycle_[0].contains(cell) && !settling_.contains(cell)) || !collect(next, Op::Unknown).empty())
    return false;
  if (roundOf(variable.symbol, next))
    return mayGoRound && isInvariant(initial);
  return std::ranges::all_of(variables_, [&](const auto &other) {
    const Expr symbol = other.second.symbol;
    const auto induction = inductions_.find(symbol);
    if (!dependsOn(next, symbol))
      return true;
    if (induction == inductions_.end())
      return mayFollow(other.first, mayGoRound, depth + 1);
    return bytesOf(symbol.type()) >= 4 && (!induction->second.wraps || isUnsigned(symbol.type())) &&
           !induction->second.initial->loads && !induction->second.step->loads;
  });
}

/// What it held `back` iterations before the one that has just started.
Expr LoopRunner::followerValue(const Cell &cell, std::int64_t back) {
  const Expr symbol = variables_.at(cell).symbol, initial = valueIn(entry_, cell), trips = toIndex(tripsDone_);
  if (const auto induction = inductions_.find(symbol); induction != inductions_.end())
    return valueIn(machine_.state_, cell) - induction->second.step * integer(symbol.type(), back);
  if (const std::optional<Round> round = roundOf(symbol, nexts_.at(cell))) {
    const auto [period, step] = *round;
    rounds_[cell] = period;
    const Expr turned = toIndex(initial) + trips * index(step) + index((period - step) * back % period);
    return convert(symbol.type(), binary(Op::Rem, turned, index(period)));
  }
  Substitution before;
  for (const auto &[other, variable] : variables_)
    if (dependsOn(nexts_.at(cell), variable.symbol))
      before[variable.symbol] = followerValue(other, back + 1);
  const Expr value = substitute(nexts_.at(cell), before), steps = integer(counter_.type(), back);
  const Expr first = primary_ ? inductions_.at(primary_).initial : zero(counter_.type());
  const bool isRegular = substitute(value, {{counter_, descending_ ? first - steps : first + steps}}) == initial;
  return isRegular ? value : select(equal(trips, index(back)), initial, value);
}

void LoopRunner::checkRounds() {
  for (const auto &[cell, period] : rounds_) {
    const Expr initial = toIndex(valueIn(entry_, cell));
    const Expr isOutside = either(less(initial, index(0)), lessEqual(index(period), initial));
    const std::string reason =
        fmt::format("'{}' does not start between 0 and {}", variables_.at(cell).symbol->name, period - 1);
    machine_.branch(both(less(counter_[0], counter_[1]), isOutside), [&] { machine_.trap(source_.site, reason); });
  }
}

} // namespace systole
