// LoopRunner: running a loop for good.
#include "systole/Symbolic/LoopRunner.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace systole {
namespace {

constexpr int kMaxTripsTried = 256;
constexpr int kMaxOpenTestsTried = 64;

} // namespace

Expr LoopRunner::valueIn(const State &state, const Cell &cell) const {
  const Variable &variable = variables_.at(cell);
  const auto found = state.cells.find(cell);
  const Type type = variable.array ? Type::Pointer : variable.symbol.type();
  const Expr value = found != state.cells.end() ? found->second : machine_.initialValue(cell, type);
  if (!variable.array)
    return value;
  return variable.changesArray ? index(0) : split(value).bytes;
}

void LoopRunner::assign(const Cell &cell, Expr value) {
  Variable &variable = variables_.at(cell);
  if (variable.lost)
    value = variable.lost;
  else if (variable.changesArray)
    value = variable.lost =
        unknown(Type::Pointer,
                {variable.symbol->site,
                 fmt::format("{} moves under a test, or points into different arrays from one iteration to the next, "
                             "and not in a short cycle",
                             variable.symbol->name.empty() ? "a pointer" : "'" + variable.symbol->name + "'"),
                 "count with an index, exchange the pointers in every iteration, or put the pragma inside this loop"});
  else if (variable.array)
    value = elementAt(variable.array, value);
  machine_.state_.cells[cell] = value;
}

Expr LoopRunner::after(const Induction &induction, Expr trips) const {
  const Type type = induction.initial.type();
  const Type promoted = bytesOf(type) < 4 ? Type::I32 : induction.wraps ? integerType(bytesOf(type), false) : type;
  const Expr step = bytesOf(type) < 4 ? convert(integerType(bytesOf(type), true), induction.step) : induction.step;
  return convert(type, convert(promoted, induction.initial) + convert(promoted, trips) * convert(promoted, step));
}

void LoopRunner::unroll(std::int64_t trips) {
  const Machine::Label exit = machine_.label();
  for (std::int64_t trip = 0; trip < trips && machine_.reachable(); ++trip) {
    source_.condition();
    source_.iterate(exit);
  }
  if (machine_.reachable())
    source_.condition();
  machine_.land(exit);
}

/// For a loop without a trip count, such as a doubling stride or the inner loop of an insertion sort.
bool LoopRunner::unrollUntilDone() {
  const Machine::Progress progress = machine_.progress_;
  const std::vector<Statement> statements = machine_.statements_;
  const Machine::Label exit = machine_.label();
  for (int trip = 0; trip < kMaxTripsTried && machine_.reachable(); ++trip) {
    machine_.jumpIf(negate(source_.condition()), exit);
    const size_t openTests = machine_.progress_.jumps.size() - exit.jumps;
    if (trip > 0 && openTests > (wantsConstants() ? kMaxOpenTestsTried : 0))
      break;
    if (machine_.reachable())
      source_.iterate(exit);
  }
  if (!machine_.reachable()) {
    machine_.land(exit);
    return true;
  }
  machine_.progress_ = progress;
  machine_.statements_ = statements;
  machine_.state_ = entry_;
  return false;
}

/// The counter is the user's own variable where one moves by 1; otherwise it counts trips from 0.
void LoopRunner::chooseCounter(Expr condition, bool forFold) {
  const Expr trips = count_ ? count_->trips : index(INT64_MAX);
  std::string name = "trip";
  Type type = asInteger(trips).value_or(INT64_MAX) <= INT32_MAX ? Type::I32 : Type::I64;
  for (const auto &[cell, variable] : variables_) {
    const Expr symbol = variable.symbol;
    if (!count_ || !inductions_.contains(symbol) || variable.array || !dependsOn(condition, symbol))
      continue;
    const Expr initial = inductions_.at(symbol).initial, step = inductions_.at(symbol).step;
    const auto stride = toResidue(step).asConstant();
    // A window written as `v = y - 1 .. y + 1` is better counted from its own edge.
    if (bytesOf(symbol.type()) < 4 || std::abs(stride.value_or(0)) != 1 || (forFold && !initial->variables.empty())) {
      name = symbol->name + "_trip";
      type = isSigned(symbol.type()) && bytesOf(symbol.type()) >= 4 ? symbol.type() : type;
      continue;
    }
    primary_ = symbol;
    descending_ = stride < 0;
    const Expr first = count_->firsts.contains(symbol) ? count_->firsts.at(symbol) : collectTerms(toIndex(initial));
    const Expr end = first + index(1);
    counter_ =
        fresh(Op::Counter, symbol.type(), symbol->name,
              {descending_ ? collectTerms(end - trips) : first, descending_ ? end : collectTerms(first + trips)});
    tripsDone_ = descending_ ? first - toIndex(counter_) : toIndex(counter_) - first;
    return;
  }
  tripsDone_ = counter_ = fresh(Op::Counter, type, name, {index(0), trips});
}

void LoopRunner::startIteration() {
  for (const auto &[cell, variable] : variables_) {
    const auto induction = inductions_.find(variable.symbol);
    if (induction == inductions_.end()) {
      assign(cell, carried_.contains(cell) ? machine_.homes_.at(cell).read() : variable.symbol);
    } else if (variable.symbol == primary_) {
      assign(cell, counter_);
    } else {
      // In the counter's own type where that is the variable's, so that nothing looks like narrowing.
      const bool sameType = primary_ && primary_.type() == variable.symbol.type();
      const Expr first = sameType ? inductions_.at(primary_).initial : Expr();
      assign(cell, after(induction->second, !sameType     ? tripsDone_
                                            : descending_ ? first - counter_
                                                          : counter_ - first));
    }
  }
  for (const Cell &cell : followers_)
    assign(cell, followerValue(cell, 0));
}

/// What a variable holds after the loop, if the last iteration alone decides that.
Expr LoopRunner::lastValue(Expr next, Expr symbol, Expr initial) const {
  if (next == symbol)
    return initial;
  if (next.is(Op::Select) && !varies(next[0]) && !dependsOn(next[0], counter_) && varies(next)) {
    const Expr first = lastValue(next[1], symbol, initial), second = lastValue(next[2], symbol, initial);
    return first && second ? select(next[0], first, second) : Expr();
  }
  if (varies(next))
    return {};
  const Expr runs = less(counter_[0], counter_[1]);
  const Expr last = convert(counter_.type(), descending_ ? counter_[0] : counter_[1] - index(1));
  Rewriter atLast([&](Expr e) { return e.is(Op::Load) ? rebuild(e, {e[0], e[1], both(runs, e[2])}) : e; },
                  [&](Expr e) { return e == counter_                          ? last
                                       : !e->loads && !dependsOn(e, counter_) ? e
                                                                              : Expr(); });
  return select(runs, atLast(next), initial);
}

Loop LoopRunner::runIteration() {
  lasts_.clear();
  takeHomes();
  std::vector<Statement> outer = std::exchange(machine_.statements_, {});
  machine_.counters_.push_back(counter_);
  ++machine_.loopDepth_;
  for (const Expr array : storedArrays_)
    machine_.touch(array);

  startIteration();
  iterateFrom(0);

  --machine_.loopDepth_;
  machine_.counters_.pop_back();
  return {counter_, descending_, source_.site, std::exchange(machine_.statements_, std::move(outer))};
}

void LoopRunner::runAsLoop() {
  settleScalars();
  const Machine::Progress progress = machine_.progress_;
  const std::map<Cell, Element> outerHomes = machine_.homes_;
  const size_t before = machine_.statements_.size();
  Loop loop = runIteration();
  while (findCarried(loop, machine_.state_)) {
    machine_.progress_ = progress;
    machine_.homes_ = outerHomes;
    machine_.state_ = entry_;
    machine_.statements_.resize(before, Body{});
    loop = runIteration();
  }
  machine_.statements_.emplace_back(std::move(loop));
  for (const Cell &cell : carried_)
    lasts_[cell] = machine_.homes_.at(cell).read();
  machine_.homes_ = outerHomes;

  const State end = std::exchange(machine_.state_, entry_);
  checkRounds();
  const Expr trips = binary(Op::Max, collectTerms(counter_[1] - counter_[0]), index(0));
  for (const auto &[cell, variable] : variables_) {
    if (!cycle_.empty() && cycle_[0].contains(cell)) {
      machine_.state_.cells[cell] = valueAfterCycles(cell, trips);
      continue;
    }
    const Expr symbol = variable.symbol;
    const Expr last = inductions_.contains(symbol) ? after(inductions_.at(symbol), trips)
                      : lasts_.contains(cell)      ? lasts_.at(cell)
                                                   : lastValue(valueIn(end, cell), symbol, valueIn(entry_, cell));
    // A symbol that is left over marks a pointer carried between cells, which is refused if it is used.
    assign(cell, last ? last : symbol);
  }
  source_.condition();
}

void LoopRunner::runAsFold(const Trial &trial) {
  // A fold may be evaluated outside its branch, which may be what keeps out a huge count: `if (n[i] != NONE)`.
  if (count_ && count_->trips->loads && !count_->trips->variables.empty())
    for (const Expr condition : entry_.path)
      count_->trips = condition->loads ? select(condition, count_->trips, index(0)) : count_->trips;
  std::vector<Expr> stored;
  stored.reserve(trial.end.pending.size());
  for (const Store &store : trial.end.pending)
    stored.push_back(whenStored(store, trial));
  chooseCounter(trial.condition, true);
  const Expr starts = count_ ? less(counter_[0], counter_[1]) : source_.condition();
  machine_.state_ = entry_;
  if (!isTrue(starts))
    machine_.state_.path.push_back(starts);

  // An element that the loop keeps storing to is one more variable.
  std::vector<std::pair<Expr, Fold::Variable>> elements;
  for (const Store &store : trial.end.pending) {
    const Expr place = elementAt(store.array, store.bytes);
    const Expr symbol = fresh(Op::Carried, store.value.type(), "sum", {}, store.array->name);
    Expr initial = zero(symbol.type());
    machine_.branch(stored[elements.size()], [&] { initial = machine_.read(symbol.type(), place, store.site); });
    elements.push_back({place, {*symbols_.insert(symbol).first, initial, {}}});
  }
  for (size_t i = 0; i < elements.size(); ++i)
    machine_.write(elements[i].first, elements[i].second.self, trial.end.pending[i].site);

  const bool leavesEarly = !count_ || trial.breaks;
  const Cell running = {machine_.allocate("running", 1, true), 0};
  Fold fold = {counter_, descending_, boolean(true), {}};
  if (leavesEarly)
    machine_.state_.path.push_back(fold.proceed = fresh(Op::Carried, Type::Bool, "running"));

  ++machine_.loopDepth_;
  startIteration();
  const Machine::Label exit = machine_.label();
  machine_.state_.cells[running] = boolean(false);
  const Expr condition = source_.condition();
  if (!count_)
    machine_.jumpIf(negate(condition), exit);
  source_.iterate(exit);
  machine_.state_.cells[running] = boolean(true);
  machine_.land(exit);
  --machine_.loopDepth_;

  for (auto &[place, variable] : elements) {
    variable.next = machine_.read(variable.self.type(), place, source_.site);
    fold.variables.push_back(variable);
  }
  const State end = std::exchange(machine_.state_, entry_);
  // A fold may be evaluated outside the branch that holds it, where it might never end.
  if (leavesEarly)
    fold.variables.push_back({fold.proceed, count_ ? starts : both(allOf(entry_.path), starts), end.cells.at(running)});

  // A variable belongs to the fold only if its last value cannot be had without it.
  std::map<Cell, Expr> lasts;
  std::map<Cell, size_t> positions;
  std::set<Expr> used;
  for (const Fold::Variable &variable : fold.variables)
    used.insert(variable.next->variables.begin(), variable.next->variables.end());
  for (const auto &[cell, variable] : variables_)
    std::ranges::remove_copy(valueIn(end, cell)->variables, std::inserter(used, used.end()), variable.symbol);
  const Expr trips = binary(Op::Max, collectTerms(counter_[1] - counter_[0]), index(0));
  for (const auto &[cell, variable] : variables_) {
    const Expr symbol = variable.symbol, initial = valueIn(entry_, cell), next = valueIn(end, cell);
    if (!leavesEarly && !used.contains(symbol))
      lasts[cell] =
          inductions_.contains(symbol) ? after(inductions_.at(symbol), trips) : lastValue(next, symbol, initial);
    if (!lasts[cell]) {
      positions[cell] = fold.variables.size();
      fold.variables.push_back({symbol, initial, next});
    }
  }

  const Expr node = located(fold.node(), source_.site);
  // Saying that a loop which does not start changes nothing lets the interior drop it altogether.
  if (!count_)
    source_.condition();
  const State skipped = std::exchange(machine_.state_, entry_);
  for (const auto &[cell, last] : lasts) {
    const Expr value = last ? last : result(node, positions.at(cell));
    assign(cell, count_ ? value : select(starts, value, valueIn(skipped, cell)));
  }
  for (size_t i = 0; i < elements.size(); ++i)
    machine_.branch(both(starts, stored[i]),
                    [&] { machine_.write(elements[i].first, result(node, i), trial.end.pending[i].site); });
  if (count_) // The test that ends the loop may have an effect, as in `while (n--)`.
    machine_.branch(trial.breaks ? either(negate(starts), result(node, elements.size())) : boolean(true),
                    [&] { source_.condition(); });
}

} // namespace systole
