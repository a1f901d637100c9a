// The Machine's branches and jumps.
#include "systole/Symbolic/Machine.h"

#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {
namespace {

/// Whether `fact` shows that `condition` holds.
bool shows(Expr fact, Expr condition) {
  if (fact == condition)
    return true;
  if (fact.is(Op::And))
    return shows(fact[0], condition) || shows(fact[1], condition);
  if (fact.is(Op::Not) && fact[0].is(Op::Or))
    return shows(negate(fact[0][0]), condition) || shows(negate(fact[0][1]), condition);
  return false;
}

bool samePlace(const Store &a, const Store &b) {
  return a.array == b.array && a.value.type() == b.value.type() && isTrue(equal(a.bytes, b.bytes));
}

} // namespace

std::optional<bool> Machine::decided(Expr condition) const {
  if (condition.is(Op::Constant))
    return isTrue(condition);
  const Expr opposite = negate(condition);
  for (const Expr fact : state_.path) {
    if (shows(fact, condition))
      return true;
    if (shows(fact, opposite))
      return false;
  }
  return std::nullopt;
}

std::vector<Store> Machine::joinStores(Expr selector, const State &a, const State &b) const {
  // Stores that may hit one element must keep their order, so only those in step are paired.
  std::vector<Store> joined;
  const auto alone = [&](const Store &store, Expr side) {
    joined.push_back({store.array, store.bytes, store.value, both(side, store.guard), store.site});
  };
  auto other = b.pending.begin();
  for (const Store &store : a.pending) {
    const auto twin = std::find_if(other, b.pending.end(), [&](const Store &s) { return samePlace(s, store); });
    if (twin == b.pending.end()) {
      alone(store, selector);
      continue;
    }
    for (; other != twin; ++other)
      alone(*other, negate(selector));
    joined.push_back({store.array, store.bytes, select(selector, store.value, twin->value),
                      select(selector, store.guard, twin->guard), store.site});
    ++other;
  }
  for (; other != b.pending.end(); ++other)
    alone(*other, negate(selector));
  return joined;
}

State Machine::join(const State &a, const State &b) const {
  if (!a.reachable || !b.reachable)
    return a.reachable ? a : b;
  const auto [restOfA, restOfB] = std::ranges::mismatch(a.path, b.path);
  const Expr onlyA = allOf({restOfA, a.path.end()}), onlyB = allOf({restOfB, b.path.end()});
  const bool forked = restOfA != a.path.end() && restOfB != b.path.end() && *restOfA == negate(*restOfB);
  const Expr selector = forked ? *restOfA : onlyA;

  State joined;
  joined.path.assign(a.path.begin(), restOfA);
  if (const Expr rest = either(onlyA, onlyB); !isTrue(rest))
    joined.path.push_back(rest);
  joined.loaded.assign(a.loaded.begin(), std::ranges::mismatch(a.loaded, b.loaded).in1);
  joined.pending = joinStores(selector, a, b);

  joined.cells = a.cells;
  joined.cells.insert(b.cells.begin(), b.cells.end());
  for (auto &[cell, value] : joined.cells) {
    const auto in = [&, &cell = cell, &value = value](const State &state) {
      const auto found = state.cells.find(cell);
      if (found != state.cells.end() && found->second.type() == value.type())
        return found->second;
      return cell.base.is(Op::Local) ? value : initialValue(cell, value.type());
    };
    const Expr chosen = select(selector, in(a), in(b));
    value = chosen != value && objects_.contains(cell.base) && objects_.at(cell.base).isScalar
                ? named(chosen, cell.base->name)
                : chosen;
  }
  return joined;
}

void Machine::branch(Expr condition, const Action &whenTrue, const Action &whenFalse) {
  const auto run = [](const Action &action) { action ? action() : void(); };
  if (!reachable())
    return;
  if (const auto known = decided(condition))
    return run(*known ? whenTrue : whenFalse);

  const size_t jumps = progress_.jumps.size();
  const std::vector<Expr> path = state_.path;
  State other = state_;
  state_.path.push_back(condition);
  run(whenTrue);
  std::swap(state_, other);
  state_.path.push_back(negate(condition));
  run(whenFalse);
  state_ = join(other, state_);
  if (progress_.jumps.size() == jumps)
    state_.path = path;
}

// Otherwise the side without the nest would make them after it, from values that seem to have been read too early.
void Machine::branchBetweenStatements(Expr condition, const Action &whenTrue, const Action &whenFalse) {
  if (state_.pending.empty() || condition->loads || decided(condition))
    return branch(condition, whenTrue, whenFalse);
  const State state = state_;
  const Progress progress = progress_;
  const size_t statements = statements_.size();
  branch(condition, whenTrue, whenFalse);
  if (statements_.size() == statements)
    return;
  state_ = state;
  progress_ = progress;
  statements_.resize(statements, Body{});
  flush();
  branch(condition, whenTrue, whenFalse);
}

Expr Machine::choose(Expr condition, const std::function<Expr()> &whenTrue, const std::function<Expr()> &whenFalse) {
  Expr first, second;
  bool firstEnds = false, secondEnds = false;
  branch(
      condition,
      [&] {
        first = whenTrue();
        firstEnds = reachable();
      },
      [&] {
        second = whenFalse();
        secondEnds = reachable();
      });
  if (first && second && firstEnds && secondEnds)
    return select(condition, first, second);
  return firstEnds || !second ? first : second;
}

void Machine::jump(const Label &target) {
  if (reachable())
    progress_.jumps.push_back({target.id, state_});
  state_.reachable = false;
}

void Machine::land(const Label &target) {
  // The latest first: it left from the deepest branch, so the selects nest as the source does.
  std::vector<Jump> &jumps = progress_.jumps;
  for (size_t i = jumps.size(); i-- > 0;)
    if (jumps[i].target == target.id) {
      state_ = join(jumps[i].state, state_);
      jumps.erase(jumps.begin() + static_cast<std::ptrdiff_t>(i));
    }
  if (jumps.size() == target.jumps)
    state_.path = target.path;
}

void Machine::trap(Site site, std::string reason) {
  if (!reachable())
    return;
  // The test that failed comes last, where the analysis looks for it.
  Expr reached = boolean(true);
  for (const Expr counter : counters_)
    reached = both(reached, less(counter[0], counter[1]));
  for (const Expr condition : state_.path)
    reached = both(reached, condition);
  progress_.traps.push_back({reached, site, std::move(reason)});
  state_.reachable = false;
}

} // namespace systole
