#include "March.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

class March {
public:
  March(Writer &writer, const Plan &plan, const Dataflow &dataflow, const Schedule &schedule, Code tile)
      : writer_(writer), plan_(plan), flow_(dataflow), schedule_(schedule), tile_(std::move(tile)),
        marches_(dataflow.axes.size() > kMarch), hasMiddle_(dataflow.axes.size() > kMiddle) {}

  void lower(const std::map<Expr, Code> &spans) {
    for (size_t axis = kMiddle + 1; axis < flow_.axes.size(); ++axis)
      bindCounter(axis, tileAt(axis));
    for (size_t axis = 0; axis < corner_.size() && axis < flow_.axes.size(); ++axis)
      writer_.bind(corner_.at(axis), tileAt(axis));
    writer_.bind(rows_, tile_.dot("rows"));
    writer_.paragraph();
    for (size_t i = 0; i < flow_.inputs.size(); ++i)
      openInput(flow_.inputs[i], schedule_.inputs[i], spans.at(flow_.inputs[i].array));
    for (const Output &output : flow_.outputs)
      openOutput(output);
    declareHeld();
    writer_.paragraph();
    if (!marches_) {
      writer_.bind(row_, "0");
      return step();
    }
    const std::string row = writer_.name("row");
    writer_.bind(row_, row);
    writer_.add(For{Declare{"int", row, number(-schedule_.warmUp)}, infix(row, "<", tile_.dot("rows")),
                    prefix("++", row), schedule_.unroll, writer_.nested([&] { step(); })});
  }

private:
  struct Source {
    Code reader, loaded, window;
  };
  /// Registers in which [newest + n] is what was computed n steps ago, `lead` rows ahead.
  struct Held {
    Code rows;
    int lead, newest, count;
  };

  Code tileAt(size_t axis) const { return tile_.dot("at")[std::to_string(axis)]; }
  Code code(const Polynomial &p, Type type = Type::I32) {
    Dialect plain;
    plain.keepsNames = false;
    return Evaluator(writer_, plan_, {}, plain)(p.toExpr(type));
  }
  static Polynomial atom(Expr e) { return Polynomial::atom(e); }
  Code inMiddle(const Code &rows, const Polynomial &middle) { return hasMiddle_ ? rows[code(middle)] : rows; }
  int middleRowsOf(Reach reach) const { return schedule_.middleRows + reach.width() - 1; }

  void bindCounter(size_t axis, Code position) {
    const Expr counter = flow_.axes[axis];
    writer_.bind(counter, writer_.let(variableTypeOf(counter.type()), counter->name, std::move(position)));
  }

  /// The first element of a stream in the tile, `rows` on along the march and `middle` along the middle axis.
  Code startOf(const Stream &stream, int rows, int middle) {
    Polynomial element = toPolynomial(stream.origin, 64);
    const std::array offsets = {0, rows * schedule_.direction, middle};
    for (size_t axis = 0; axis < corner_.size() && axis < flow_.axes.size(); ++axis)
      element += toPolynomial(stream.strides.at(axis), 64) * (atom(corner_.at(axis)) + offsets.at(axis));
    return infix(*writer_.find(stream.array), "+", code(element, Type::I64));
  }
  Code strideOf(const Stream &stream, Axis axis) {
    return code(toPolynomial(stream.strides.at(axis), 64) * (axis == kMarch ? schedule_.direction : 1), Type::I64);
  }
  static Code cellsTimes(int rate) { return rate == 1 ? "kCells" : infix(number(rate), "*", "kCells"); }

  void openInput(const Input &input, const Intake &intake, const Code &span) {
    const std::string window = fmt::format(
        "Window<{}, {}, {}{}>", input.rate == 1 ? "kCells" : fmt::format("{} * kCells", input.rate), input.left(),
        input.right(), hasMiddle_ ? fmt::format(", {}", middleRowsOf(input.reach[kMiddle])) : "");
    const std::string fetching = marches_ && (schedule_.lookAhead || schedule_.loadsEarly)
                                     ? fmt::format(", {}, {}", schedule_.lookAhead, schedule_.loadsEarly != 0)
                                     : "";
    std::vector<Code> arguments = {startOf(input, intake.lead - intake.warmUp, input.reach[kMiddle].least),
                                   strideOf(input, kMarch), code(atom(rows_) + intake.warmUp), span};
    if (hasMiddle_)
      arguments.push_back(strideOf(input, kMiddle));
    Source &source = sources_.emplace_back();
    source.reader = writer_.declare({fmt::format("RowReader<{}, {}{}>", cudaNameOf(input.type), window, fetching),
                                     input.array->name + "_rows",
                                     {},
                                     {},
                                     arguments});

    std::vector<Code> extents = {number(intake.held + 1), plus(cellsTimes(input.rate), input.left() + input.right())};
    if (hasMiddle_)
      extents.insert(extents.begin() + 1, number(middleRowsOf(input.reach[kMiddle])));
    source.window = writer_.declare({variableTypeOf(input.type), input.array->name + "_window", braces({}), extents});
    if (intake.shuffled && intake.shuffled->least > 0)
      source.loaded = writer_.declare({fmt::format("decltype({}.next())", source.reader.text),
                                       input.array->name + "_loaded",
                                       braces({}),
                                       {number(intake.shuffled->least + 1)}});
  }

  void openOutput(const Output &output) {
    const auto elements = [&](const char *cell) {
      return output.rate == 1 ? tile_.dot(cell) : infix(number(output.rate), "*", tile_.dot(cell));
    };
    std::vector<Code> arguments = {startOf(output, 0, 0), strideOf(output, kMarch), elements("firstCell"),
                                   elements("endCell")};
    if (hasMiddle_)
      arguments.push_back(strideOf(output, kMiddle));
    sinks_.push_back(
        writer_.declare({fmt::format("RowWriter<{}, {}kCells, {}>", cudaNameOf(output.type),
                                     output.rate == 1 ? "" : fmt::format("{} * ", output.rate), schedule_.warps),
                         output.array->name + "_rows",
                         {},
                         {},
                         arguments}));
  }

  void hold(Expr value, const std::string &wish, const Stage &stage, int newest) {
    std::vector<Code> extents = {number(newest + stage.held + 1), "kCells"};
    if (hasMiddle_)
      extents.insert(extents.begin() + 1, "kMiddleRows");
    held_.emplace(value, Held{writer_.declare({variableTypeOf(value.type()), wish, braces({}), extents}), stage.lead,
                              newest, stage.held});
  }

  static Expr resultOf(Expr fold, size_t variable) {
    return intern(Op::Result, Fold::of(fold).variables[variable].self.type(), {fold},
                  static_cast<std::int64_t>(variable));
  }
  static int tripsIn(const Stage &sum) { return static_cast<int>(tripsOf(sum.value[0]).value_or(1)); }

  void declareHeld() {
    for (const Stage &sum : schedule_.movingSums)
      for (size_t i = 0; const Fold::Variable &variable : Fold::of(sum.value).variables)
        hold(resultOf(sum.value, i++), variable.self->name + "_after", sum, tripsIn(sum));
    for (const Stage &stage : schedule_.stages)
      hold(stage.value, stage.value->name.empty() ? "partial" : stage.value->name + "_held", stage, 0);
  }

  void takeIn(const Input &input, const Intake &intake, const Source &source) {
    const int age = intake.shuffled ? intake.shuffled->least : 0;
    const Code newest =
        age > 0 ? source.loaded["0"] : writer_.let("auto", input.array->name + "_loaded", source.reader.dot("next")());
    if (age > 0)
      writer_.add(Assign{newest, source.reader.dot("next")()});
    const auto eachMiddle = [&](Reach reach, const std::function<void(const Code &)> &action) {
      const int first = reach.least - input.reach[kMiddle].least;
      hasMiddle_ ? writer_.forEach("m", number(first), number(first + middleRowsOf(reach)), action) : action("0");
    };
    const auto place = [&](int wait, const Code &middle, const Code &i) {
      return (hasMiddle_ ? source.window[number(wait)][middle] : source.window[number(wait)])[plus(i, input.left())];
    };
    const Code own = cellsTimes(input.rate);
    eachMiddle(input.reach[kMiddle], [&](const Code &middle) {
      writer_.forEach("i", "0", own,
                      [&](const Code &i) { writer_.add(Assign{place(0, middle, i), newest[middle].dot("own")(i)}); });
    });
    if (!intake.shuffled)
      return;
    eachMiddle(input.shuffledRows, [&](const Code &middle) {
      const Code slice = (age > 0 ? source.loaded[number(age)] : newest)[middle];
      const auto shuffle = [&](const Code &i) {
        writer_.add(Assign{place(age, middle, i),
                           Code("__shfl_sync")("kAllLanes", slice.dot("offer")(i), slice.dot("holder")(i))});
      };
      writer_.forEach("i", number(-input.left()), "0", shuffle);
      writer_.forEach("i", own, plus(own, input.right()), shuffle);
    });
  }

  Code heldAt(const Held &held, const Polynomial &place) {
    return inMiddle(held.rows[code(place)], atom(middle_))[code(atom(cell_))];
  }

  Code tapAt(Expr tap, const Polynomial &lead) {
    const auto stream = static_cast<size_t>(tap->value);
    const Input &input = flow_.inputs[stream];
    const Code row =
        sources_[stream]
            .window[code(schedule_.inputs[stream].lead - lead - toPolynomial(tap[kMarch], 32) * schedule_.direction)];
    return inMiddle(
        row,
        atom(middle_) + toPolynomial(tap[kMiddle], 32) -
            input.reach[kMiddle].least)[code(atom(cell_) * input.rate + toPolynomial(tap[kLane], 32) + input.left())];
  }

  void eachMiddleRow(const Writer::Action &action) {
    if (!hasMiddle_)
      return action();
    writer_.forEach("m", "0", "kMiddleRows", [&](const Code &middle) { writer_.bind(middle_, middle), action(); });
  }

  /// Runs `action` for each of a lane's cells in the row that is `lead` ahead. It computes the held values `own`.
  void eachCell(const Polynomial &lead, const std::vector<Expr> &roots, const std::vector<Expr> &own,
                const std::function<void(Evaluator &, const Code &active)> &action) {
    writer_.forEach("c", "0", "kCells", [&](const Code &cell) {
      writer_.bind(cell_, cell);
      const Code column = infix(infix(Code("laneIndex")(), "*", "kCells"), "+", cell), row = code(atom(row_) + lead);
      const Code middle = hasMiddle_ ? code(atom(middle_)) : "0";
      bindCounter(kLane, infix(tileAt(kLane), "+", column));
      if (marches_)
        bindCounter(kMarch, infix(tileAt(kMarch), schedule_.direction > 0 ? "+" : "-", row));
      if (hasMiddle_)
        bindCounter(kMiddle, infix(tileAt(kMiddle), "+", middle));
      const Code active = writer_.let("bool", "active", tile_.dot("has")(column, row, middle));

      Dialect dialect;
      dialect.stands = [&](Expr e) { return e.is(Op::Tap) || (held_.contains(e) && std::ranges::count(own, e) == 0); };
      dialect.standIn = [&](Expr e) {
        return e.is(Op::Tap) ? tapAt(e, lead) : heldAt(held_.at(e), held_.at(e).newest + held_.at(e).lead - lead);
      };
      // Cells outside the tile compute on garbage, which must not lead them anywhere.
      dialect.permission = [&](const std::vector<Expr> &steering) {
        return std::ranges::any_of(steering, [&](Expr e) { return differsInTile(e); }) ? active : "true";
      };
      Evaluator evaluate(writer_, plan_, roots, dialect);
      action(evaluate, active);
    });
  }

  bool differsInTile(Expr e) const {
    return e->loads || e->taps || std::ranges::any_of(e->variables, [&](Expr v) {
             return v.is(Op::Carried) || std::ranges::find(flow_.axes, v) - flow_.axes.begin() <
                                             std::min<std::ptrdiff_t>(std::ssize(flow_.axes), 3);
           });
  }

  /// Puts values into their places among the held rows.
  void compute(const Polynomial &lead, const std::vector<Expr> &values, const std::vector<Expr> &holders,
               const Polynomial &place, const Writer::Action &prepare = {}) {
    eachMiddleRow([&] {
      eachCell(lead, values, holders, [&](Evaluator &evaluate, const Code &) {
        if (prepare)
          prepare();
        for (size_t i = 0; i < values.size(); ++i)
          writer_.add(Assign{heldAt(held_.at(holders[i]), place), evaluate.assigned(values[i])});
      });
    });
  }

  void moveSums(const Stage &sum) {
    const Fold fold = Fold::of(sum.value);
    std::vector<Expr> initials, nexts, results;
    for (const Fold::Variable &variable : fold.variables)
      initials.push_back(variable.initial), nexts.push_back(variable.next),
          results.push_back(resultOf(sum.value, results.size()));
    const int trips = tripsIn(sum);
    writer_.paragraph(
        fmt::format("Each partial result takes this row's taps and moves one place on; {}[{}] is finished.",
                    held_.at(results[0]).rows.text, trips));
    compute(sum.lead + trips - 1, initials, results, 0);

    const Polynomial after = toPolynomial(tripsAfter(fold), 64), before = trips - 1 - after, lead = after + sum.lead;
    Evaluator(writer_, plan_, {}).loop(fold.counter, !fold.descending, kUnrollFully, [&] {
      const Code row = code(atom(row_) + lead);
      writer_.when(
          schedule_.skipsIdle ? conjunction(infix(row, ">=", "0"), infix(row, "<", tile_.dot("rows"))) : "true", [&] {
            compute(lead, nexts, results, before + 1, [&] {
              for (size_t i = 0; i < results.size(); ++i)
                writer_.bind(fold.variables[i].self, heldAt(held_.at(results[i]), before));
            });
          });
    });
  }

  void storeRow() {
    std::vector<Code> rows;
    rows.reserve(flow_.outputs.size());
    for (const Output &output : flow_.outputs)
      rows.push_back(writer_.declare(
          {std::string(cudaNameOf(output.type)), output.array->name + "_row", {}, {cellsTimes(output.rate)}}));
    eachCell(0, expressionsOf(flow_), {}, [&](Evaluator &evaluate, const Code &active) {
      for (size_t i = 0; i < rows.size(); ++i)
        for (int element = 0; const Expr value : flow_.outputs[i].values)
          writer_.add(Assign{rows[i][code(atom(cell_) * flow_.outputs[i].rate + element++)], evaluate.assigned(value)});
      evaluate.store(flow_.stores, active);
    });
    for (size_t i = 0; i < rows.size(); ++i)
      writer_.add(
          Perform{hasMiddle_ ? sinks_[i].dot("store")(rows[i], code(atom(middle_))) : sinks_[i].dot("store")(rows[i])});
  }

  Code isWarm(int warmUp) {
    return warmUp == schedule_.warmUp ? "true" : infix(code(atom(row_)), ">=", number(-warmUp));
  }

  void step() {
    for (size_t i = 0; i < flow_.inputs.size(); ++i)
      writer_.when(isWarm(schedule_.inputs[i].warmUp),
                   [&] { takeIn(flow_.inputs[i], schedule_.inputs[i], sources_[i]); });

    // What runs further ahead comes first, since the rest may use it in this very step.
    std::map<int, std::pair<std::vector<Stage>, std::vector<Expr>>, std::greater<>> byLead;
    for (const Stage &sum : schedule_.movingSums)
      byLead[sum.lead].first.push_back(sum);
    for (const Stage &stage : schedule_.stages)
      byLead[stage.lead].second.push_back(stage.value);
    for (const auto &[lead, work] : byLead) {
      for (const Stage &sum : work.first)
        moveSums(sum);
      if (work.second.empty())
        continue;
      writer_.paragraph(lead == 0 ? ""
                                  : fmt::format("For the row that is stored {} from now.",
                                                lead == 1 ? "1 step" : fmt::format("{} steps", lead)));
      compute(lead, work.second, work.second, 0);
    }

    writer_.paragraph();
    writer_.when(isWarm(0), [&] {
      eachMiddleRow([&] {
        writer_.when(schedule_.middleRows > 1 ? infix(code(atom(middle_)), "<", tile_.dot("middleRows")) : "true",
                     [&] { storeRow(); });
      });
      for (const Code &sink : marches_ ? sinks_ : std::vector<Code>{})
        writer_.add(Perform{sink.dot("advance")()});
    });
    advanceHeld();
  }

  void advanceHeld() {
    for (size_t i = 0; i < sources_.size(); ++i) {
      if (schedule_.inputs[i].held > 0)
        writer_.add(Perform{Code("advanceRows")(sources_[i].window)});
      if (sources_[i].loaded != Code())
        writer_.add(Perform{Code("advanceRows")(sources_[i].loaded)});
    }
    for (const auto &[value, held] : held_)
      if (held.count > 0)
        writer_.add(
            Perform{Code(held.newest > 0 ? fmt::format("advanceRows<{}>", held.newest) : "advanceRows")(held.rows)});
  }

  Writer &writer_;
  const Plan &plan_;
  const Dataflow &flow_;
  const Schedule &schedule_;
  const Code tile_;
  const bool marches_, hasMiddle_;
  // The kernel's own variables, so that subscripts can be worked out as polynomials.
  const Expr cell_ = fresh(Op::Param, Type::I32, "c"), middle_ = fresh(Op::Param, Type::I32, "m");
  const Expr row_ = fresh(Op::Param, Type::I32, "row"), rows_ = fresh(Op::Param, Type::I32, "rows");
  const std::array<Expr, 3> corner_ = {fresh(Op::Param, Type::I64, "x"), fresh(Op::Param, Type::I64, "y"),
                                       fresh(Op::Param, Type::I64, "z")};
  std::vector<Source> sources_;
  std::vector<Code> sinks_;
  std::map<Expr, Held> held_;
};

} // namespace

void lowerMarch(Writer &writer, const Plan &plan, const Dataflow &dataflow, const Schedule &schedule, const Code &tile,
                const std::map<Expr, Code> &spans) {
  March(writer, plan, dataflow, schedule, tile).lower(spans);
}

} // namespace systole
