// LoopRunner: variables that come back to their values every few iterations, as the pointers of a time loop do.
// The loop's body is then run once for each phase, with the values that they have in it.
#include "systole/Symbolic/LoopRunner.h"

#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {
namespace {

constexpr size_t kLongestPeriod = 6;

} // namespace

void LoopRunner::findCycle(const Trial &trial) {
  if (!trial.nests)
    return;
  // Sizes that are exchanged along with the pointers, and flags that flip, are worked out from each other alone.
  Values pointers, all;
  for (const auto &[cell, variable] : variables_) {
    const Type type = variable.array ? Type::Pointer : variable.symbol.type();
    const Expr initial = entry_.cells.contains(cell) ? entry_.cells.at(cell) : machine_.initialValue(cell, type);
    const Expr next = valueIn(trial.end, cell);
    if (variable.changesArray)
      pointers[cell] = all[cell] = initial;
    else if (!variable.array && !inductions_.contains(variable.symbol) && !next->loads && varies(next) &&
             (!next.is(Op::Select) || varies(next[0])) &&
             std::ranges::none_of(next->variables, [&](Expr symbol) { return inductions_.contains(symbol); }))
      all[cell] = initial;
  }
  Values whole = all; // without a factor that only shrinks, say
  std::erase_if(whole, [](const auto &entry) { return isFloat(entry.second.type()); });
  for (const Values &start : {all, whole.size() < all.size() ? whole : Values{}, pointers})
    if (cycle_.empty() && !start.empty())
      cycle_ = followCycle(start);
}

/// The values after no iteration, one, and so on, up to the last before the second comes again. The first may
/// differ from that last in temporaries, which an iteration sets before it reads them.
std::vector<LoopRunner::Values> LoopRunner::followCycle(const Values &start) {
  const auto isSame = [](const auto &a, const auto &b) {
    if (isInteger(a.second.type()))
      return isTrue(equal(a.second, b.second));
    const Address first = split(a.second), second = split(b.second);
    return first.base == second.base && first.bytes == second.bytes;
  };
  std::vector<Values> phases = {start};
  while (phases.size() <= kLongestPeriod + 1) {
    const State end = tryOnce(phases.back()).end;
    Values next;
    for (const auto &[cell, value] : start) {
      next[cell] = end.cells.at(cell);
      if (varies(next[cell]) || next[cell]->loads)
        return {};
    }
    if (phases.size() > 1 && std::ranges::equal(next, phases[1], isSame)) {
      for (const auto &entry : start)
        if (!isSame(entry, *phases.back().find(entry.first)))
          settling_.insert(entry.first);
      return phases;
    }
    phases.push_back(std::move(next));
  }
  return {};
}

Expr LoopRunner::isPhase(Expr trips, size_t phase) const {
  return equal(binary(Op::Rem, toIndex(trips), index(std::ssize(cycle_) - 1)), index(static_cast<std::int64_t>(phase)));
}

void LoopRunner::iterateFrom(size_t phase) {
  const auto iterate = [&] {
    for (const auto &[cell, value] : cycle_.empty() ? Values{} : cycle_[phase])
      if (!settling_.contains(cell))
        machine_.state_.cells[cell] = value;
    machine_.progress_.loops = number_;
    source_.condition();
    source_.iterate(machine_.label());
    copyOutLasts();
    sendHome();
    machine_.flush();
  };
  if (phase + 2 >= cycle_.size())
    return iterate();
  machine_.branch(isPhase(tripsDone_, phase), iterate, [&] { iterateFrom(phase + 1); });
}

Expr LoopRunner::valueAfterCycles(const Cell &cell, Expr trips) const {
  Expr value = cycle_[settling_.contains(cell) ? cycle_.size() - 1 : 0].at(cell);
  for (size_t phase = 1; phase + 1 < cycle_.size(); ++phase)
    value = select(isPhase(trips, phase), cycle_[phase].at(cell), value);
  return settling_.contains(cell) ? select(equal(trips, index(0)), cycle_[0].at(cell), value) : value;
}

} // namespace systole
