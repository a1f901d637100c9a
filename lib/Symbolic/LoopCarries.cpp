// LoopRunner: scalars that cross the boundary of a loop with stores, and so of a kernel.
//
// A variable that one iteration passes to the next gets a home in a temporary array, which the iteration reads first
// and writes last. The loops inside that carry it too use the same home. Reads of temporary arrays are never dated:
// whatever a variable holds of one is copied before a loop can overwrite it.
#include "systole/Symbolic/LoopRunner.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {

void Machine::settle(const std::function<bool(const Cell &, Expr)> &isWanted) {
  const int loop = ++progress_.loops;
  std::map<Expr, Element> kept;
  for (auto &[cell, value] : state_.cells) {
    if (!value->loads || value.type() == Type::Pointer || !isWanted(cell, value))
      continue;
    if (!kept.contains(value)) {
      const Element element =
          temporaryElement(cell.base->name, value.type(), counters_, loop, static_cast<int>(kept.size()));
      state_.pending.push_back(kept.emplace(value, element).first->second.write(value, assignments_[cell]));
    }
    value = kept.at(value).read();
  }
  flush();
}

bool holdsLongFold(Expr e) { return e->loads && std::ranges::any_of(collect(e, Op::Fold), isLongFold); }

/// Sums over data, the algebra on their results, and what the loop would overwrite are worked out where they stand, and
/// not again by each cell.
void LoopRunner::settleScalars() {
  const auto isOverwritten = [&](Expr array, const Cell &unlessBy) {
    return std::ranges::any_of(machine_.homes_, [&](const auto &home) {
      return home.second.array == array && home.first != unlessBy && variables_.contains(home.first);
    });
  };
  std::set<Expr> changing = storedArrays_;
  for (const Store &store : machine_.state_.pending)
    changing.insert(store.array);
  const auto cannotBeRepeated = [&](Expr value) {
    constexpr std::int64_t kMaxRepeatedTrips = 128;
    return std::ranges::any_of(collect(value, Op::Load), [&](Expr read) { return changing.contains(read[0]); }) ||
           std::ranges::any_of(collect(value, Op::Fold), [](Expr fold) {
             return fold->loads && tripsOf(fold[0]).value_or(0) > kMaxRepeatedTrips;
           });
  };
  for (const Expr condition : machine_.state_.path)
    for (const Expr array : temporariesIn(condition))
      if (isOverwritten(array, {}))
        throw Refusal{source_.site,
                      fmt::format("whether this loop runs depends on '{}', which it changes as it goes", array->name),
                      "put the pragma inside the test"};
  machine_.settle([&](const Cell &cell, Expr value) {
    if (value.is(Op::Load) && value[0].is(Op::Temporary))
      return isOverwritten(value[0], cell);
    return !temporariesIn(value).empty() || holdsLongFold(value) || cannotBeRepeated(value);
  });
  entry_ = machine_.state_;
  for (const auto &[cell, variable] : variables_)
    if (inductions_.contains(variable.symbol))
      inductions_.at(variable.symbol).initial = valueIn(entry_, cell);
  number_ = ++machine_.progress_.loops;
}

Element LoopRunner::elementFor(const Cell &cell, const std::vector<Expr> &counters) const {
  const Expr symbol = variables_.at(cell).symbol;
  return temporaryElement(symbol->name, symbol.type(), counters, number_,
                          static_cast<int>(std::distance(variables_.begin(), variables_.find(cell))));
}

void LoopRunner::sendHome() {
  for (const Cell &cell : carried_)
    if (const Element &home = machine_.homes_.at(cell); valueIn(machine_.state_, cell) != home.read())
      machine_.state_.pending.push_back(home.write(valueIn(machine_.state_, cell), variables_.at(cell).symbol->site));
}

void LoopRunner::takeHomes() {
  for (const auto &[cell, variable] : variables_)
    if (carried_.contains(cell))
      machine_.homes_.try_emplace(cell, elementFor(cell, machine_.counters_));
    else
      machine_.homes_.erase(cell);
  sendHome();
  machine_.flush();
}

/// The temporaries of an iteration end with it, so the last one copies out what is computed from them.
void LoopRunner::copyOutLasts() {
  const auto endsHere = [&](Expr array) {
    return array->value >= number_ ||
           std::ranges::any_of(carried_, [&](const Cell &cell) { return machine_.homes_.at(cell).array == array; });
  };
  for (const auto &[cell, variable] : variables_) {
    const Expr next = valueIn(machine_.state_, cell), initial = valueIn(entry_, cell);
    if (carried_.contains(cell) || std::ranges::none_of(temporariesIn(next), endsHere))
      continue;
    if (variable.array || !lastValue(next, variable.symbol, initial)) {
      lasts_.emplace(cell, variable.symbol);
      continue;
    }
    const Element last = elementFor(cell, {machine_.counters_.begin(), machine_.counters_.end() - 1});
    Store store = last.write(substitute(next, {{variable.symbol, initial}}), variable.symbol->site);
    store.guard = equal(toIndex(counter_), collectTerms(descending_ ? counter_[0] : counter_[1] - index(1)));
    machine_.state_.pending.push_back(store);
    lasts_.emplace(cell, select(less(counter_[0], counter_[1]), last.read(), initial));
  }
}

/// Whether the iteration just run has shown more variables to be carried.
bool LoopRunner::findCarried(const Loop &loop, const State &end) {
  Region iteration;
  iteration.statements = loop.statements;
  std::vector<Expr> roots = expressionsOf(iteration);
  for (const auto &[cell, variable] : variables_)
    if (const Expr next = valueIn(end, cell); varies(next) && !lastValue(next, variable.symbol, valueIn(entry_, cell)))
      roots.push_back(next);
  bool scatters = false;
  forEachBody(loop.statements, [&](const Body &body, const std::vector<const Loop *> &) {
    scatters |= std::ranges::any_of(body.stores, [&](const Store &store) { return varies(store.bytes); });
  });
  const size_t known = carried_.size() + followers_.size();
  for (const auto &[cell, variable] : variables_)
    if (!variable.array && std::ranges::any_of(roots, [&](Expr e) { return dependsOn(e, variable.symbol); }))
      (mayFollow(cell, scatters) ? followers_ : carried_).insert(cell);
  // `now = !now` has a cycle only from its second value on.
  if (!followers_.empty() && !cycle_.empty() && settling_.size() == cycle_[0].size()) {
    cycle_.clear();
    settling_.clear();
  }
  return carried_.size() + followers_.size() > known;
}

} // namespace systole
