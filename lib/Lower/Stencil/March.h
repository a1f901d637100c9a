// A warp's way through its tile. For each row it takes in a row of every stage, moves every partial result one place
// on, and finishes a row of the outputs. In a time loop that row then goes through the next step, some rows behind,
// before another is loaded.
#pragma once

#include "Routine.h"
#include "systole/IR/Polynomial.h"

namespace systole {

/// What a march is given, besides its imports.
struct MarchArguments {
  Code tile;                  // the runtime's
  std::map<Expr, Code> spans; // of the arrays that it streams, or takes a border from
  // Only where outputs have fringes: the runtime's Core, and the second array of each.
  Code core = {};
  std::map<Expr, Code> asides = {};
  // Only in a time loop, whose kernel has the template parameter kSteps:
  const Repeat *loop = nullptr;
  Code firstStep = {};
  std::map<Expr, Code> targets = {}; // for the arrays of its outputs
  Code totals = {};                  // for each step, if the graph has terms
  // Only where tiles are packed: a variable with the rows that the lane stores, which a result in doubt lowers.
  Code sureRows = {};
};

/// What the march needs from the launcher.
std::vector<Expr> importsOf(const StageGraph &graph);
/// With `isGreedy`, nvcc does not spill a few registers to fit more blocks than were asked for.
std::string launchBoundsOf(const Schedule &schedule, bool isGreedy);
/// The runtime's TileShape.
Code tileShapeOf(const Schedule &schedule);

class March {
public:
  March(Writer &writer, const Plan &plan, const StageGraph &graph, const Schedule &schedule, MarchArguments arguments);
  void lower();

private:
  using CellAction = std::function<void(Evaluator &)>;

  /// Registers in which [newest + n] is what was computed n rows ago, `lead` rows ahead.
  struct Held {
    Code rows;
    int lead, newest, count;
  };
  /// Values that one loop over a lane's cells computes, `lead` rows ahead.
  struct Group {
    Polynomial lead;
    std::vector<Expr> values = {};
    std::vector<Expr> own = {}; // the held values among them and their parts, which cannot be looked up yet
    Cone extra = {};            // cells beside the lane's own
  };
  struct Source {
    Code reader;
    std::optional<Code> waiting = {}; // rows that are shuffled only when they are older
    std::optional<Code> fed = {};     // in a time loop, the row that goes from step to step
  };

  // March.cpp: the loop over rows, and the registers that are held from row to row.
  void loadInvariants();
  Code invariantAt(Expr self);
  void declareRegisters();
  void oneRow();
  void oneStep();
  void computeStages();
  void computeTogether(const std::vector<const Partial *> &partials, const std::vector<size_t> &stages);
  void assignStage(size_t stage, const Group &group, Evaluator &evaluate);
  void moveSums(const Partial &sum);
  void advanceRegisters();
  Code heldAt(const Held &held, const Polynomial &place);
  Code tapAt(Expr tap, const Polynomial &lead);
  Code windowRow(size_t stage, int age, const Code &middle) const;
  /// The element of a stage's newest row that belongs to the cell.
  Code newestOf(size_t stage, int cell = 0);

  // Cells.cpp: arithmetic on a lane's cells.
  void eachMiddleRow(const Writer::Action &action, Reach extra = {});
  void eachCell(const Group &group, const CellAction &action);
  /// The same, after the divisions and square roots of the whole row.
  void computeCells(const Group &group, const CellAction &action);
  std::vector<Expr> nextDivisions(const Group &group) const;
  void divideRow(const Group &group, const std::vector<Expr> &divisions);
  bool isAtHand(Expr e, const Group &group) const;
  bool differsInTile(Expr e) const;
  void bindCounter(size_t axis, Code position);
  /// Gives the counters their values in a lane's cell, and returns whether the tile has it.
  Code enterCell(const Code &cell, const Polynomial &row, const Cone &halo = {});

  // Rows.cpp: how rows get to a warp, and from it.
  void openSource(size_t number);
  void openSink(const Output &output);
  void openBorder(size_t number);
  void restoreBorder(size_t number);
  Polynomial sharedPlaceOf(size_t stage) const;
  void feedRows();
  void takeIn(size_t number);
  void loadElements(size_t stage, const Code &into, const Polynomial &row);
  void takeInElements(size_t stage);
  void shuffleLoadedHalo(size_t stage, const Code &newest);
  void exchangeHalo(size_t stage);
  using HaloFiller = std::function<Code(const Code &place, bool isLeft, const Code &inner)>;
  void fillPairedHalo(const Stage &stage, const Code &row, const HaloFiller &word);
  void finishRow();
  void assignCell(const Code &row, const Output &output, Evaluator &evaluate);
  void computeResults();
  void storeRowByRow();
  void storeSureRow();
  void synchronise(int ahead, bool hasSeams);
  void eachWindowRow(size_t stage, int first, int count, const std::function<void(const Code &)> &action);
  Code startOf(const Stream &stream, const Code &pointer, const Polynomial &rows, int middle);
  Code strideOf(const Stream &stream, Axis axis);
  Code declareRow(const Stream &stream, bool forAllMiddleRows);
  Code isWarm(int warmUp);

  Code code(const Polynomial &p, Type type = Type::I32);
  static Polynomial atom(Expr e) { return Polynomial::atom(e); }
  /// The registers for a lane's own elements of a row.
  Code wordsFor(int rate = 1) const { return rate == 1 ? words_ : infix(number(rate), "*", words_); }
  Code ownWord(const Code &slice, const Code &i) const { return slice.dot(isPaired_ ? "ownPair" : "own")(i); }
  Code middle() { return hasMiddle_ ? code(atom(middle_)) : "0"; }
  Code inMiddle(const Code &rows) { return hasMiddle_ ? rows[middle()] : rows; }
  Code tileAt(size_t axis) const { return tile_.dot("at")[std::to_string(axis)]; }

  Writer &writer_;
  const Plan &plan_;
  const StageGraph &graph_;
  const Schedule &schedule_;
  const MarchArguments arguments_;
  const Code &tile_ = arguments_.tile;
  const TileSize size_ = tileSizeOf(graph_, schedule_);
  const bool marches_ = graph_.axes.size() > kMarch, hasMiddle_ = graph_.axes.size() > kMiddle;
  const bool loadsHalo_ = graph_.halo == Halo::Loaded, isPacked_ = graph_.halo == Halo::Packed;
  const bool isPaired_ = graph_.cellsInWord > 1;
  const Code words_ = isPaired_ ? "kPairs" : "kCells";

  // The kernel's own variables, so that subscripts can be worked out as polynomials.
  const Expr cell_ = fresh(Op::Param, Type::I32, "c"), middle_ = fresh(Op::Param, Type::I32, "m");
  const Expr row_ = fresh(Op::Param, Type::I32, "row"), rows_ = fresh(Op::Param, Type::I32, "rows");
  const Expr step_ = fresh(Op::Param, Type::I32, "step"), steps_ = fresh(Op::Param, Type::I32, "kSteps");
  std::vector<Expr> corner_;
  const Polynomial depth_ = graph_.repeats ? atom(steps_) : 1;
  const int lag_ =
      graph_.repeats && !graph_.stages.empty() ? schedule_.stages[0].lead : 0; // of each step behind the last
  Polynomial present_ = atom(row_);                                            // the row that this step finishes
  bool isWarm_ = false; // The code is that for rows from the tile's first on.

  Code stepCounter_, shared_, active_;
  std::vector<Code> windows_;
  std::map<Expr, Held> held_;
  std::map<Expr, Code> invariants_;
  std::map<Expr, std::pair<Code, Polynomial>> divided_; // the array that has each result, and its place for cell 0
  std::map<size_t, Source> sources_;
  std::map<size_t, Code> sinks_, borders_, early_;
  std::vector<Code> results_; // by output, where the halo is recomputed
};

} // namespace systole
