// LoopRunner: finding out what a loop does, and choosing how to run it.
#include "systole/Symbolic/LoopRunner.h"

#include "systole/IR/Build.h"
#include "systole/IR/Elimination.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

namespace systole {
namespace {

constexpr int kDeepestLoops = 10, kFullTrials = 400;
constexpr std::int64_t kMaxUnrolled = 1024;      // trips of a loop that cannot stay one
constexpr std::int64_t kMaxUnrolledStores = 32;  // the same, where a loop over cells would serve too
constexpr std::int64_t kMaxChannels = 4;         // an inner loop this short is over components, not cells
constexpr std::int64_t kMaxComponentsOfGrid = 9; // the same, inside two or more loops

/// Whether a store takes from two arrays that each follow a counter of its own that the other lacks. Such a sum is a
/// contraction, which is found from its loops.
bool holdsProduct(const Store &store) {
  const std::vector<Expr> reads = collect(store.value, Op::Load);
  const auto hasOwnCounter = [&](Expr read, Expr other) {
    return std::ranges::any_of(store.bytes->variables, [&](Expr counter) {
      return dependsOn(read[1], counter) && !dependsOn(other[1], counter);
    });
  };
  return std::ranges::any_of(reads, [&](Expr a) {
    return std::ranges::any_of(reads, [&](Expr b) { return hasOwnCounter(a, b) && hasOwnCounter(b, a); });
  });
}

} // namespace

bool LoopRunner::run(bool mustCount) {
  if (!machine_.reachable())
    return true;
  if (machine_.loopDepth_ == kDeepestLoops)
    throw Refusal{source_.site, fmt::format("loops nest more than {} deep here", kDeepestLoops),
                  "put the pragma on an inner loop"};
  if (machine_.isSkimming_) {
    const Machine::Label exit = machine_.label();
    machine_.jumpIf(negate(source_.condition()), exit);
    ++machine_.loopDepth_;
    if (machine_.reachable())
      source_.iterate(exit);
    --machine_.loopDepth_;
    machine_.land(exit);
    return true;
  }
  firstAge_ = Machine::mark();
  entry_ = machine_.state_;

  Trial trial = skim();
  if (isFalse(trial.condition)) {
    source_.condition();
    return true;
  }
  // Before p was known to move, `p->g` seemed to be a variable, and not an element.
  std::set<Expr> walked;
  for (const auto &[cell, variable] : variables_)
    if (variable.array && !variable.changesArray && !variable.array.is(Op::Local))
      walked.insert(variable.array);
  std::erase_if(variables_, [&](const auto &entry) { return walked.contains(entry.first.base); });
  for (size_t known = SIZE_MAX; known != symbols_.size() + storedArrays_.size();) {
    known = symbols_.size() + storedArrays_.size();
    trial = tryOnce();
  }
  if (!trial.end.reachable) // It never comes round again.
    return !mustCount && unrollUntilDone();
  findInductions(trial);
  count_ = countTrips({trial.condition, inductions_, symbols_, trial.breaks || trial.returns, machine_.isInTrial_});
  if (mustCount && (!count_ || !count_->assumed.empty() || asInteger(count_->trips) == INT64_MAX))
    return false;
  if (count_ || !(unrollUntilDone() || runToABound()))
    runTried(trial);
  return true;
}

/// The rest of the condition becomes a break, which only a loop without stores may have.
bool LoopRunner::runToABound() {
  const auto iterate = [&](const Machine::Label &exit) {
    machine_.jumpIf(negate(source_.condition()), exit);
    if (machine_.reachable())
      source_.iterate(exit);
  };
  return storedArrays_.empty() && std::ranges::any_of(source_.bounds, [&](const std::function<Expr()> &bound) {
           const SourceLoop bounded = {source_.site, bound, iterate};
           return LoopRunner(machine_, bounded).run(true);
         });
}

void LoopRunner::runTried(const Trial &trial) {
  for (auto &[symbol, induction] : inductions_)
    induction.wraps &= !count_ || !count_->straight.contains(symbol);
  const auto trips = count_ ? asInteger(count_->trips) : std::nullopt;
  machine_.branch(
      count_ ? count_->entered : boolean(true),
      [&] {
        for (const Check &assumed : count_ ? count_->assumed : std::vector<Check>())
          machine_.branch(negate(assumed.holds), [&] {
            machine_.trap(source_.site, fmt::format("the loop at line {} {}", source_.site.line, assumed.reason));
          });
        if (!machine_.reachable())
          return;
        entry_ = machine_.state_;
        if (trips && shouldUnroll(trial, *trips))
          return unroll(*trips);
        if (trial.returns)
          throw Refusal{source_.site,
                        "this loop is left by a return, after a number of iterations that is not constant",
                        "set a variable and break instead"};
        if (storesFold(trial))
          return runAsFold(trial);
        if (!count_)
          throw Refusal{source_.site, "the number of iterations of this loop is not known when it starts",
                        "compare a counter that moves by a fixed step with a bound that the loop does not change"};
        if (trial.breaks)
          throw Refusal{source_.site, "this loop over cells is left early by a break",
                        "put the limit in the loop's condition, or skip cells with continue"};
        findCycle(trial);
        for (const auto &[cell, variable] : variables_)
          nexts_[cell] = valueIn(trial.end, cell);
        chooseCounter(trial.condition, false);
        runAsLoop();
      },
      [&] { source_.condition(); });
}

/// The first trial only gathers what the loop changes, and the next ones add whatever it misses. So the loops inside
/// need no trials of their own, which would triple the work at each level of a nest. Early on they still get them,
/// since a full trial meets the arrays in the source's order, which generated code keeps.
LoopRunner::Trial LoopRunner::skim() {
  const llvm::SaveAndRestore skimming(machine_.isSkimming_, ++machine_.trials_ > kFullTrials);
  return tryOnce();
}

LoopRunner::Trial LoopRunner::tryOnce(const Values &known) {
  const llvm::SaveAndRestore trying(machine_.isInTrial_, true);
  const Machine::Progress progress = machine_.progress_;
  std::vector<Statement> statements = std::exchange(machine_.statements_, {});
  ++machine_.loopDepth_;

  // Nothing is known of memory: an earlier iteration may have changed it.
  const llvm::SaveAndRestore earlier(machine_.beforeTrials_);
  for (const Store &store : std::exchange(machine_.state_.pending, {})) {
    machine_.touch(store.array);
    machine_.beforeTrials_.push_back(store);
  }
  for (const Expr array : storedArrays_)
    machine_.touch(array);
  machine_.progress_.stored.clear();
  for (const auto &[cell, variable] : variables_)
    assign(cell, variable.symbol);
  for (const auto &[cell, value] : known)
    machine_.state_.cells[cell] = value;
  const State start = machine_.state_;

  Trial trial;
  const Machine::Label exit = machine_.label();
  trial.condition = source_.condition();
  if (!isFalse(trial.condition))
    source_.iterate(exit);
  trial.end = machine_.state_;
  trial.nests = !machine_.statements_.empty();
  for (size_t i = progress.traps.size(); i < machine_.progress_.traps.size(); ++i)
    trial.traps.push_back(machine_.progress_.traps[i].reached);
  noteChanges(start, trial.end);
  for (size_t i = exit.jumps; i < machine_.progress_.jumps.size(); ++i) {
    const Machine::Jump &jump = machine_.progress_.jumps[i];
    (jump.target == exit.id ? trial.breaks : trial.returns) = true;
    noteChanges(start, jump.state);
  }
  // An unknown pointer is a new one in each trial.
  std::ranges::copy_if(machine_.progress_.stored, std::inserter(storedArrays_, storedArrays_.end()),
                       [](Expr array) { return !array.is(Op::Unknown); });

  --machine_.loopDepth_;
  machine_.statements_ = std::move(statements);
  machine_.progress_ = progress;
  machine_.state_ = entry_;
  return trial;
}

void LoopRunner::noteChanges(const State &start, const State &end) {
  for (const auto &[cell, value] : end.cells) {
    const auto before = start.cells.find(cell);
    if ((cell.base.is(Op::Local) && cell.base->age >= firstAge_) ||
        (before != start.cells.end() && before->second == value))
      continue;
    const bool isPointer = value.type() == Type::Pointer;
    const auto newSymbol = [&, &cell = cell](Type type) {
      const Expr member = memberAt(cell.base, cell.bytes);
      const std::string &name = member.is(Op::Member) && !member->name.empty() ? member->name : cell.base->name;
      return *symbols_.insert(located(fresh(Op::Carried, type, name), machine_.assignments_[cell])).first;
    };
    if (!variables_.contains(cell)) {
      const auto first = entry_.cells.find(cell);
      const Expr initial = first != entry_.cells.end() ? first->second : machine_.initialValue(cell, value.type());
      variables_[cell] = {newSymbol(isPointer ? Type::I64 : value.type()), isPointer ? split(initial).base : Expr()};
    }
    Variable &variable = variables_[cell];
    if (isPointer && !variable.changesArray && (variable.array.is(Op::Select) || split(value).base != variable.array)) {
      variable.changesArray = true;
      variable.symbol = newSymbol(Type::I64);
    }
  }
}

bool LoopRunner::varies(Expr e) const {
  return std::ranges::any_of(e->variables, [&](Expr variable) { return symbols_.contains(variable); });
}

void LoopRunner::findInductions(const Trial &trial) {
  for (const auto &[cell, variable] : variables_) {
    const Expr symbol = variable.symbol, next = valueIn(trial.end, cell);
    if (!isInteger(symbol.type()) || variable.changesArray)
      continue;
    Polynomial gain = toResidue(next) - Polynomial::atom(symbol);
    if (gain.hasAtom([&](Expr atom) { return varies(atom) || !temporariesIn(atom).empty(); }))
      continue;
    const Expr step = substitute(next, {{symbol, zero(symbol.type())}});
    const bool wraps = toPolynomial(next, kExact).hasAtom([&](Expr atom) { return atom != symbol && varies(atom); });
    inductions_[symbol] = {valueIn(entry_, cell), varies(step) ? convert(symbol.type(), gain.toExpr()) : step, wraps,
                           static_cast<bool>(variable.array)};
  }
}

bool LoopRunner::wantsConstants() const {
  return std::ranges::any_of(symbols_, [&](Expr symbol) { return machine_.wantedConstant_.contains(symbol); });
}

bool LoopRunner::storesMove(const Trial &trial) const {
  return trial.nests || std::ranges::any_of(trial.end.pending, [&](const Store &store) { return varies(store.bytes); });
}

/// Whether each store can wait until after the loop, without a flag to say that it happened.
bool LoopRunner::storesFold(const Trial &trial) const {
  if (storesMove(trial) || (trial.breaks && !storedArrays_.empty()))
    return false;
  return std::ranges::all_of(trial.end.pending, [&](const Store &store) { return !!whenStored(store, trial); });
}

/// Whether the element has been stored to by the end of a loop that starts. Empty if only running the loop can tell.
Expr LoopRunner::whenStored(const Store &store, const Trial &trial) const {
  const auto isCertain = [&](const Store &earlier) {
    return earlier.array == store.array && isTrue(earlier.guard) && isTrue(equal(earlier.bytes, store.bytes));
  };
  if (isTrue(store.guard) || std::ranges::any_of(entry_.pending, isCertain) ||
      std::ranges::any_of(machine_.beforeTrials_, isCertain))
    return boolean(true);
  // A total under a test that no trip changes stays a loop, which lanes may share.
  if (!count_ || count_->trips->loads || store.guard->loads || !varies(store.guard))
    return {};

  // The element's first value is fetched only if it is stored to, so nothing else may want it.
  std::vector<Expr> roots = trial.traps;
  roots.push_back(trial.condition);
  for (const auto &[cell, value] : trial.end.cells)
    if (variables_.contains(cell))
      roots.push_back(value);
  for (const Store &other : trial.end.pending) {
    if (other.array == store.array && other.guard != store.guard)
      return {};
    roots.insert(roots.end(), {other.bytes, other.value, other.guard});
  }
  const std::vector<Expr> facts = factsIn(store.guard);
  for (const Expr read : collect(roots, Op::Load))
    if (const std::vector<Expr> known = factsIn(read[2]);
        read[0] == store.array &&
        !std::ranges::all_of(facts, [&](Expr fact) { return std::ranges::count(known, fact) > 0; }))
      return {};

  const Expr trip = fresh(Op::Counter, Type::I32, "trip", {index(0), count_->trips});
  Substitution atTrip;
  for (const auto &[symbol, induction] : inductions_)
    if (!induction.initial->loads && !induction.step->loads)
      atTrip[symbol] = after(induction, trip);
  const Expr guard = substitute(store.guard, atTrip);
  return varies(guard) ? Expr() : holdsInSomeTrip(guard, trip);
}

bool LoopRunner::shouldUnroll(const Trial &trial, std::int64_t trips) const {
  const bool isProduct = !trial.breaks && trial.end.pending.size() == 1 && holdsProduct(trial.end.pending[0]);
  if (!storesMove(trial) && (wantsConstants() || trial.returns || (!storesFold(trial) && !isProduct)))
    return trips <= kMaxUnrolled;
  if (wantsConstants() || trial.breaks || trial.returns)
    return trips <= kMaxUnrolledStores;
  if (!storesMove(trial) || trial.nests || machine_.loopDepth_ == 0)
    return false;
  const auto isListed = [&](const Store &store) { // as a source is
    return std::ranges::any_of(collect(store.bytes, Op::Load), [&](Expr read) { return varies(read); });
  };
  if (machine_.loopDepth_ == 1 && std::ranges::any_of(trial.end.pending, isListed))
    return false;
  const auto addsToAWindow = [&](const Store &store) { // as `out[x + i] += ...` does, which is better gathered
    std::set<Polynomial> own, others;
    const Polynomial address = toPolynomial(store.bytes, 64);
    for (const auto &[factors, coefficient] : address.terms())
      for (const Expr atom : factors)
        if (const Polynomial step = Polynomial(address).extractFactorOf(atom); !atom->variables.empty())
          (varies(atom) ? own : others).insert({step, step * -1});
    return std::ranges::find_first_of(own, others) != own.end() &&
           std::ranges::any_of(collect(store.value, Op::Load), [&](Expr read) { return read[0] == store.array; });
  };
  if (trial.end.pending.size() == 1 && addsToAWindow(trial.end.pending[0]))
    return false;
  return trips <= (machine_.loopDepth_ == 1 ? kMaxChannels : kMaxComponentsOfGrid);
}

} // namespace systole
