// A warp's way through its tile. In each step it takes in a row of every input, moves every partial result one
// place on, and finishes a row. This is what a single sweep and a fused pass have in common: the registers that are
// held from step to step, and the arithmetic on them.
#pragma once

#include "Routine.h"
#include "systole/IR/Polynomial.h"

namespace systole {

class March {
public:
  March(const March &) = delete;
  March &operator=(const March &) = delete;

protected:
  using CellAction = std::function<void(Evaluator &)>;

  /// `tile` is the runtime's.
  March(Writer &writer, const Plan &plan, const Dataflow &dataflow, const Schedule &schedule, Code tile);
  virtual ~March() = default;

  /// Fills the newest row of an input's window.
  virtual void takeIn(size_t input) = 0;
  /// Says how a cell is evaluated, which is in this column, row and middle row of the tile.
  virtual void adapt(Dialect &dialect, const Code &column, const Code &row, const Code &middle) = 0;

  /// With `copy`, there is one set for each of kSteps time steps, and that variable says which is meant.
  void declareRegisters(const std::optional<Code> &copy = {});
  /// The loop over the tile's rows, or its one step if there is nothing to march along.
  void eachRow(const Code &firstRow, const Writer::Action &step);
  /// Takes in every input and computes every held value, each after those that it uses.
  void computeAll();
  void advanceRegisters();

  void eachMiddleRow(const Writer::Action &action);
  /// Runs `action` for each of a lane's cells in the row that is `lead` ahead. It computes the held values `own`.
  void eachCell(const Polynomial &lead, const std::vector<Expr> &roots, const std::vector<Expr> &own,
                const CellAction &action);
  /// The middle rows of an input's window that taps at these offsets use.
  void eachWindowRow(size_t input, int first, int count, const std::function<void(const Code &)> &action);
  Code windowRow(size_t input, int age, const Code &middle) const;

  Code code(const Polynomial &p, Type type = Type::I32);
  static Polynomial atom(Expr e) { return Polynomial::atom(e); }
  Code middle() { return hasMiddle_ ? code(atom(middle_)) : "0"; }
  static Code cellsTimes(int rate) { return rate == 1 ? "kCells" : infix(number(rate), "*", "kCells"); }
  /// The first element of a stream in the tile, `rows` on along the march and `middle` along the middle axis.
  Code startOf(const Stream &stream, const Code &pointer, const Polynomial &rows, int middle);
  Code strideOf(const Stream &stream, Axis axis);
  /// RowReader's last template arguments.
  std::string fetching() const;

  Writer &writer_;
  const Plan &plan_;
  const Dataflow &flow_;
  const Schedule &schedule_;
  const Code tile_;
  const bool marches_, hasMiddle_;
  // The kernel's own variables, so that subscripts can be worked out as polynomials.
  const Expr cell_ = fresh(Op::Param, Type::I32, "c"), middle_ = fresh(Op::Param, Type::I32, "m");
  const Expr row_ = fresh(Op::Param, Type::I32, "row"), rows_ = fresh(Op::Param, Type::I32, "rows");
  Polynomial present_ = atom(row_); // the row that this step finishes
  std::vector<Code> windows_;

private:
  /// Registers in which [newest + n] is what was computed n steps ago, `lead` rows ahead.
  struct Held {
    Code rows;
    int lead, newest, count;
  };

  Code tileAt(size_t axis) const { return tile_.dot("at")[std::to_string(axis)]; }
  void bindCounter(size_t axis, Code position);
  Code heldAt(const Held &held, const Polynomial &place);
  Code tapAt(Expr tap, const Polynomial &lead);
  void compute(const Polynomial &lead, const std::vector<Expr> &values, const std::vector<Expr> &holders,
               const Polynomial &place, const Writer::Action &prepare = {});
  void moveSums(const Stage &sum);

  std::vector<Expr> corner_;
  std::map<Expr, Held> held_;
};

/// With `isGreedy`, nvcc does not spill a few registers to fit more blocks than were asked for.
std::string launchBoundsOf(const Schedule &schedule, bool isGreedy);

/// The interior of one nest. `spans` holds the Span of each input's array.
void lowerSweep(Writer &writer, const Plan &plan, const Dataflow &dataflow, const Schedule &schedule, const Code &tile,
                const std::map<Expr, Code> &spans);

/// What a fused kernel's march is given, besides its imports.
struct PassArguments {
  Code tile, firstStep;
  std::map<Expr, Code> spans;
  std::vector<Code> domains, targets; // by domain, by output
};
void lowerPass(Writer &writer, const Plan &plan, const Fusion &fusion, const Repeat *loop,
               const PassArguments &arguments);

} // namespace systole
