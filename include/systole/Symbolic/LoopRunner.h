// Runs one source loop on the Machine, whatever its spelling.
//
// Trial runs of the body, with each changed variable replaced by a symbol, show what the loop does.
// Variables that gain a fixed amount become functions of one counter, and give the trip count. Then
// the loop is run for good, in one of three ways:
//
//   unrolled   if it is short and only makes sense with known counters (it indexes a local array)
//   as a Fold  if its stores, if any, all go to one place (a sum over taps)
//   as a Loop  otherwise (a loop over cells)
#pragma once

#include "systole/Symbolic/Machine.h"
#include "systole/Symbolic/TripCount.h"

namespace systole {

struct SourceLoop {
  Site site;
  std::function<Expr()> condition;
  /// The body and the increment. `break` jumps to the label.
  std::function<void(const Machine::Label &)> iterate;
  /// Parts of the condition that may give a trip count where the whole does not, as in `j < 3 && !found`.
  std::vector<std::function<Expr()>> bounds = {};
};

class LoopRunner {
public:
  LoopRunner(Machine &machine, const SourceLoop &source) : machine_(machine), source_(source) {}
  /// With `mustCount`, it runs only a loop that has a trip count, and says whether it did.
  bool run(bool mustCount = false);

private:
  /// A variable that the loop changes. For a pointer, the symbol stands for its offset into `array`.
  struct Variable {
    Expr symbol;
    Expr array = {};
    bool changesArray = false;
    Expr lost = {}; // what it then holds, where its cycle is not known
  };
  struct Trial {
    Expr condition;
    State end;
    std::vector<Expr> traps = {};
    bool breaks = false, returns = false, nests = false;
  };

  using Values = std::map<Cell, Expr>;

  bool runToABound();
  void runTried(const Trial &trial);
  Trial skim();
  Trial tryOnce(const Values &known = {});
  void noteChanges(const State &start, const State &end);
  void findInductions(const Trial &trial);
  bool varies(Expr e) const;
  bool shouldUnroll(const Trial &trial, std::int64_t trips) const;
  bool storesMove(const Trial &trial) const;
  bool storesFold(const Trial &trial) const;
  Expr whenStored(const Store &store, const Trial &trial) const;
  bool wantsConstants() const;

  void findCycle(const Trial &trial);
  std::vector<Values> followCycle(const Values &start);
  Expr isPhase(Expr trips, size_t phase) const;
  void iterateFrom(size_t phase);
  Expr valueAfterCycles(const Cell &cell, Expr trips) const;

  bool mayFollow(const Cell &cell, bool mayGoRound, int depth = 0) const;
  Expr followerValue(const Cell &cell, std::int64_t back);
  void checkRounds();

  void settleScalars();
  Element elementFor(const Cell &cell, const std::vector<Expr> &counters) const;
  void takeHomes();
  void sendHome();
  void copyOutLasts();
  bool findCarried(const Loop &loop, const State &end);

  void unroll(std::int64_t trips);
  bool unrollUntilDone();
  void chooseCounter(Expr condition, bool forFold);
  void startIteration();
  Loop runIteration();
  void runAsLoop();
  void runAsFold(const Trial &trial);
  Expr lastValue(Expr next, Expr symbol, Expr initial) const;

  Expr valueIn(const State &state, const Cell &cell) const;
  void assign(const Cell &cell, Expr value);
  Expr after(const Induction &induction, Expr trips) const;

  Machine &machine_;
  const SourceLoop &source_;
  int firstAge_ = 0;
  State entry_;
  std::map<Cell, Variable> variables_;
  std::set<Expr> symbols_, storedArrays_;
  Inductions inductions_;
  std::vector<Values> cycle_; // see followCycle
  std::set<Cell> settling_;   // the temporaries in it
  std::set<Cell> carried_;
  Values nexts_;                        // what an iteration leaves in each variable
  std::set<Cell> followers_;            // see LoopFollowers.cpp
  std::map<Cell, std::int64_t> rounds_; // the periods of those that go round
  Values lasts_;                        // see copyOutLasts
  int number_ = 0;
  std::optional<TripCount> count_;
  Expr counter_, tripsDone_, primary_;
  bool descending_ = false;
};

} // namespace systole
