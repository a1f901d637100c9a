// Turns expressions into code. What is shared, named or long gets a constant of its own; a fold becomes a loop; and
// what only one side of a choice needs is computed on that side.
#pragma once

#include "Spelling.h"
#include "Writer.h"
#include "systole/IR/Plan.h"

namespace systole {

constexpr std::int64_t kMaxUnrolledTrips = 33; // of a fold

/// How one kind of function departs from the plain reading.
struct Dialect {
  Side side = Side::Device;
  /// The code for a node, if the evaluator should not look inside it. `stands` says for which nodes there is one.
  std::function<bool(Expr)> stands = [](Expr) { return false; };
  std::function<Code(Expr)> standIn = {};
  /// What must hold as well before a load is made or a fold goes on, given the expressions that steer it.
  std::function<Code(const std::vector<Expr> &)> permission = [](const std::vector<Expr> &) { return Code("true"); };
  /// Replaces some loads, given their guard and their place in bytes. Every load is then made, needed or not.
  std::function<std::optional<Code>(Expr, const Code &, const std::function<Code()> &)> probe = {};
  bool unrollsOuterFolds = true;
  int rowsAtOnce = 1;          // Otherwise, how far the fold around an innermost one is unrolled.
  bool branches = true;        // around what only one side of a choice needs
  bool branchesInFolds = true; // Without them, the loads of all trips are on their way at once.
  bool keepsNames = true;      // of the source's variables
};

class Evaluator {
public:
  /// `roots` are all that will be asked for: they show what is shared.
  Evaluator(Writer &writer, const Plan &plan, const std::vector<Expr> &roots, Dialect dialect = {});

  Code operator()(Expr e);
  /// To be assigned at once, and so without a constant of its own.
  Code assigned(Expr e);
  /// As an atom, which later stores cannot change.
  Code fixed(Expr e);

  /// Tells the passes that these counters are within their loops' bounds, as far as those are in scope.
  void assumeInRange(const std::vector<Expr> &counters);
  /// Runs `action` where the condition is known to hold.
  void when(Expr condition, const Writer::Action &action, const Code &permission = "true");
  /// The iterations [first, end), counted in the loop's order. Either may be left open.
  struct Trips {
    Expr first, end;
  };
  void loop(Expr counter, bool descending, int unroll, const Writer::Action &action, const Code &permission = "true",
            Trips trips = {});
  /// Makes the stores of one cell, after all of its loads.
  void store(const std::vector<Store> &stores, const Code &permission = "true");
  /// In bytes for an array of mixed types, and otherwise in elements.
  Expr subscriptOf(Expr array, Expr bytes, Type type) const;
  /// Adds one cell's terms, if there are any, to what totals() is bound to. It must come before the cell's stores.
  void accumulate(const std::vector<Expr> &terms, const Code &permission = "true");
  static Expr totals() { return intern(Op::Param, Type::Pointer, {}, -1, "totals"); }
  /// Where this is bound, loads from the array test that they lie within it.
  static Expr extentOf(Expr array) { return intern(Op::Param, Type::Pointer, {array}, -1, "extent"); }

private:
  std::vector<Expr> operandsOf(Expr e) const;
  void countUses(const std::vector<Expr> &roots);
  bool deservesName(Expr e, const Code &code);
  Code hold(Expr e, Code code);
  void hoist(Expr e, std::set<Expr> &seen);
  void hoistShared(Expr branch);
  void assume(Expr condition);
  Code guardOf(Expr condition);

  Code element(Expr array, Type type, Code subscript);
  Code read(Expr load);
  Code choose(Expr select);
  void run(Expr node);
  Code quickly(Expr division, std::vector<Code> operands) const;
  /// Gives the fold's variables.
  std::vector<Code> runTrips(Expr node);

  Writer &writer_;
  const Plan &plan_;
  Dialect dialect_;
  int choices_ = 0; // around what is being evaluated
  std::map<Expr, int> uses_;
  std::set<Expr> nameless_;
  bool isInFold_ = false;
  std::set<Expr> quick_; // divisions and roots that skip their slow path, and clear this if they need it:
  Code areRounded_;
  std::map<Expr, Expr> continued_; // an inner fold that goes on in this variable of the fold around it
};

} // namespace systole
