// Executes a region on expressions instead of numbers.
//
// Inlining, if-conversion and the substitution of temporaries all come from this one idea. A
// variable holds the expression last assigned to it. A branch runs both sides and joins what differs
// with a select; so do break, continue and return, at the place where they land. Stores to arrays
// wait in the state, where later loads find them, until a loop boundary turns them into a Body.
// Loops are in LoopRunner.h.
#pragma once

#include "systole/IR/Temporary.h"
#include "systole/Symbolic/RowTables.h"
#include "systole/Symbolic/Sequencing.h"

#include <map>

namespace systole {

/// A scalar in a variable: `bytes` into the object at `base`.
struct Cell {
  Expr base;
  std::int64_t bytes;
  auto operator<=>(const Cell &) const = default;
};

struct State {
  bool reachable = true;
  std::vector<Expr> path; // the conditions that lead here
  std::map<Cell, Expr> cells;
  std::vector<Store> pending; // guards are relative to `path`
  std::vector<Expr> loaded;   // the loads that every way here has made
};

bool holdsLongFold(Expr e);

class Machine {
public:
  using Action = std::function<void()>;

  /// A variable of the region's own. It is gone once release() is called with an earlier mark().
  Expr allocate(const std::string &name, std::int64_t bytes, bool isScalar);
  /// A constant object, which outlives every scope.
  Expr allocateConstant(const std::string &name, std::int64_t bytes, const std::map<std::int64_t, Expr> &scalars);
  /// Treats the outside object at `base` as a variable, even where it is subscripted.
  void adopt(Expr base, std::int64_t bytes) { objects_[base] = {bytes, false}; }
  static int mark() { return nextAge(); }
  void release(int mark);
  void discard(Expr object);
  /// How much of a variable lies at and after a fixed place in it.
  std::optional<std::int64_t> bytesFrom(Expr pointer) const;

  Expr read(Type type, Expr pointer, Site site);
  void write(Expr pointer, Expr value, Site site);
  /// Whether the scalar of an outside object has been, also in runs that were rolled back.
  bool hasBeenRead(Expr pointer) const;
  /// Each variable that points into the array of one of these gets `lost`, unless it lies in the object `kept`.
  void forgetPointersInto(const std::vector<Expr> &pointers, Expr lost, Expr kept = {}, std::int64_t keptBytes = 0);
  /// Takes `table` for an array of vectors, whose rows follow one another from `first` on.
  void declareRows(Expr table, Expr first, Expr rowBytes) { ownRows_[table] = {first, rowBytes}; }

  Sequencing &sequencing() { return sequencing_; }
  RowTables &rowTables() { return rowTables_; }
  int loopDepth() const { return loopDepth_; }
  bool isInALoop() const { return loopDepth_ > 0; }
  bool isInTrial() const { return isInTrial_; }

  bool reachable() const { return state_.reachable; }
  /// Its value, if the way here shows it.
  std::optional<bool> decided(Expr condition) const;
  void branch(Expr condition, const Action &whenTrue, const Action &whenFalse = {});
  /// The same, for actions that may be run twice. If one holds a nest, the stores so far come before both.
  void branchBetweenStatements(Expr condition, const Action &whenTrue, const Action &whenFalse);
  Expr choose(Expr condition, const std::function<Expr()> &whenTrue, const std::function<Expr()> &whenFalse);

  /// A place that jumps go forward to.
  struct Label {
    int id;
    std::vector<Expr> path;
    size_t jumps; // how many were under way when it was made
  };
  Label label() { return {++labels_, state_.path, progress_.jumps.size()}; }
  void jump(const Label &target);
  void jumpIf(Expr condition, const Label &target) {
    branch(condition, [&] { jump(target); });
  }
  void land(const Label &target);
  /// The reason is for a place that only the original loop can handle, rather than a failed assertion.
  void trap(Site site, std::string reason = {});

  /// The arrays that have been stored to, also in runs that were rolled back.
  const std::set<Expr> &storedArrays() const { return everStored_; }
  /// Ends the region. `isLive` says which outside variables matter afterwards.
  void finish(Region &region, const std::function<bool(Expr base)> &isLive);
  bool wasAssigned(Expr base) const;
  const std::map<Cell, Expr> &variables() const { return state_.cells; }

private:
  friend class LoopRunner;

  struct Object {
    std::int64_t bytes;
    bool isScalar;
  };
  struct Jump {
    int target;
    State state;
  };
  /// Everything but `state_` that a trial run of a loop must give back.
  struct Progress {
    std::vector<Jump> jumps;
    std::vector<Trap> traps;
    std::map<Expr, std::int64_t> versions; // of each array: when it was last stored to
    std::set<std::pair<Expr, Expr>> readsAfterWrites, certainFields;
    std::set<Expr> stored;
    int loops = 0; // numbers the temporary arrays, alike in each run of the same code
  };

  State join(const State &a, const State &b) const;
  std::vector<Store> joinStores(Expr selector, const State &a, const State &b) const;
  Expr initialValue(const Cell &cell, Type type) const;
  std::vector<std::pair<Cell, Type>> cellsUnder(const Cell &start, Type type) const;
  Expr valueOf(const Cell &cell, Type type) const;
  void noteRead(Expr value);
  Expr readCell(const Cell &start, Type type, Site site);
  void writeCell(const Cell &start, Expr value, Site site);
  std::vector<std::int64_t> placesIn(const Address &address, Type type, Site site);
  Expr readArray(Type type, const Address &address, Site site);
  void writeArray(const Address &address, Expr value, Site site);
  Expr readInTurn(const Address &address, Site site, const std::function<Expr(Expr bytes)> &readAt);
  Expr readPointerTable(const Address &address, Site site);
  void touch(Expr array) { progress_.versions[array] = ++clock_; }
  Expr dated(Expr e) const;
  void flush();
  /// Flushes, and has the variables that `isWanted` picks computed into temporary arrays.
  void settle(const std::function<bool(const Cell &, Expr)> &isWanted);

  Sequencing sequencing_;
  RowTables rowTables_;
  State state_;
  Progress progress_;
  std::vector<Statement> statements_; // of the innermost loop so far
  std::vector<Expr> counters_;        // of the loops with stores around this point
  std::vector<Store> beforeTrials_;   // pending when the trials around this point began
  int loopDepth_ = 0;
  int trials_ = 0;
  bool isInTrial_ = false;
  bool isSkimming_ = false; // each loop runs once at most; see LoopRunner::skim
  std::map<Expr, Object> objects_;
  std::map<Cell, Expr> constants_;
  std::map<Cell, Type> layout_; // the first write to a place decides, so all states agree, even on a union
  std::map<Cell, Site> assignments_;
  std::map<Cell, Element> homes_; // of the variables that the loops around this point carry
  std::set<Expr> everStored_, tablesInTurn_;
  std::set<Cell> everRead_;
  std::map<Expr, std::pair<Expr, Expr>> ownRows_;
  std::set<Expr> wantedConstant_; // variables that subscript a variable or a table of pointers
  std::int64_t clock_ = 0;
  int labels_ = 0;
};

} // namespace systole
