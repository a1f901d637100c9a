#include "March.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace systole {
namespace {

int tripsIn(const Stage &sum) { return static_cast<int>(tripsOf(sum.value[0]).value_or(1)); }

void requireHeld(const Polynomial &age, int oldest) {
  if (const auto reach = reachOf(age.toExpr()); !reach || reach->min < 0 || reach->max > oldest)
    throw std::logic_error("a row is used that the schedule does not hold");
}

} // namespace

std::string launchBoundsOf(const Schedule &schedule, bool isGreedy) {
  const std::string threads = std::to_string(32 * schedule.warps);
  return isGreedy || schedule.blocks > 1 ? fmt::format("{}, {}", threads, schedule.blocks) : threads;
}

March::March(Writer &writer, const Plan &plan, const Dataflow &dataflow, const Schedule &schedule, Code tile)
    : writer_(writer), plan_(plan), flow_(dataflow), schedule_(schedule), tile_(std::move(tile)),
      marches_(dataflow.axes.size() > kMarch), hasMiddle_(dataflow.axes.size() > kMiddle) {
  writer_.add(Declare{"constexpr int", "kCells", number(schedule.cells)});
  if (hasMiddle_)
    writer_.add(Declare{"constexpr int", "kMiddleRows", number(schedule.middleRows)});
  for (size_t axis = 0; axis < flow_.axes.size(); ++axis)
    if (axis > kMiddle)
      bindCounter(axis, tileAt(axis));
    else
      writer_.bind(corner_.emplace_back(fresh(Op::Param, Type::I64, "corner")), tileAt(axis));
  writer_.bind(rows_, tile_.dot("rows"));
}

Code March::code(const Polynomial &p, Type type) {
  Dialect plain;
  plain.keepsNames = false;
  return Evaluator(writer_, plan_, {}, plain)(p.toExpr(type));
}

void March::bindCounter(size_t axis, Code position) {
  const Expr counter = flow_.axes[axis];
  writer_.bind(counter, writer_.let(variableTypeOf(counter.type()), counter->name, std::move(position)));
}

Code March::startOf(const Stream &stream, const Code &pointer, const Polynomial &rows, int middle) {
  Polynomial element = toPolynomial(stream.origin, 64);
  const std::array<Polynomial, 3> offsets = {0, rows * schedule_.direction, middle};
  for (size_t axis = 0; axis < corner_.size(); ++axis)
    element += toPolynomial(stream.strides.at(axis), 64) * (atom(corner_[axis]) + offsets.at(axis));
  return infix(pointer, "+", code(element, Type::I64));
}

Code March::strideOf(const Stream &stream, Axis axis) {
  return code(toPolynomial(stream.strides.at(axis), 64) * (axis == kMarch ? schedule_.direction : 1), Type::I64);
}

std::string March::fetching() const {
  return marches_ && (schedule_.lookAhead || schedule_.loadsEarly)
             ? fmt::format(", {}, {}", schedule_.lookAhead, schedule_.loadsEarly != 0)
             : "";
}

void March::declareRegisters(const std::optional<Code> &copy) {
  const auto declare = [&](Type type, const std::string &wish, int ages, Code middleRows, Code cells) {
    std::vector<Code> extents = {number(ages), std::move(cells)};
    if (hasMiddle_)
      extents.insert(extents.begin() + 1, std::move(middleRows));
    if (copy)
      extents.insert(extents.begin(), "kSteps");
    const Code registers = writer_.declare({variableTypeOf(type), wish, braces({}), extents});
    return copy ? registers[*copy] : registers;
  };
  for (size_t i = 0; const Input &input : flow_.inputs)
    windows_.push_back(declare(input.type, input.array->name + (input.value ? "_new" : "_window"),
                               schedule_.inputs[i++].held + 1, plus("kMiddleRows", input.reach[kMiddle].width() - 1),
                               plus(cellsTimes(input.rate), input.left() + input.right())));
  const auto hold = [&](Expr value, const std::string &wish, const Stage &stage, int newest) {
    held_.emplace(value, Held{declare(value.type(), wish, newest + stage.held + 1, "kMiddleRows", "kCells"), stage.lead,
                              newest, stage.held});
  };
  for (const Stage &sum : schedule_.movingSums)
    for (size_t i = 0; const Fold::Variable &variable : Fold::of(sum.value).variables)
      hold(resultOf(sum.value, i++), variable.self->name + "_after", sum, tripsIn(sum));
  for (const Stage &stage : schedule_.stages)
    hold(stage.value, stage.value->name.empty() ? "partial" : stage.value->name + "_held", stage, 0);
}

void March::eachRow(const Code &firstRow, const Writer::Action &step) {
  writer_.paragraph();
  if (!marches_) {
    writer_.bind(row_, "0");
    return step();
  }
  const std::string row = writer_.name("row");
  writer_.bind(row_, row);
  const Code rows = flow_.isChain && schedule_.unroll > 1 ? Code("opaque")(tile_.dot("rows")) : tile_.dot("rows");
  writer_.add(For{Declare{"int", row, firstRow}, infix(row, "<", rows), prefix("++", row), schedule_.unroll,
                  writer_.nested(step)});
}

void March::eachWindowRow(size_t input, int first, int count, const std::function<void(const Code &)> &action) {
  const int place = first - flow_.inputs[input].reach[kMiddle].min;
  hasMiddle_ ? writer_.forEach("m", number(place), number(place + count), action) : action("0");
}

Code March::windowRow(size_t input, int age, const Code &middle) const {
  return hasMiddle_ ? windows_[input][number(age)][middle] : windows_[input][number(age)];
}

Code March::heldAt(const Held &held, const Polynomial &place) {
  requireHeld(place, held.newest + held.count);
  const Code row = held.rows[code(place)];
  return (hasMiddle_ ? row[middle()] : row)[code(atom(cell_))];
}

Code March::tapAt(Expr tap, const Polynomial &lead) {
  const auto stream = static_cast<size_t>(tap->value);
  const Input &input = flow_.inputs[stream];
  const Polynomial age = schedule_.inputs[stream].lead - lead - toPolynomial(tap[kMarch], 32) * schedule_.direction;
  requireHeld(age, schedule_.inputs[stream].held);
  Code row = windows_[stream][code(age)];
  if (hasMiddle_)
    row = row[code(atom(middle_) + toPolynomial(tap[kMiddle], 32) - input.reach[kMiddle].min)];
  return row[code(atom(cell_) * input.rate + toPolynomial(tap[kLane], 32) + input.left())];
}

void March::eachMiddleRow(const Writer::Action &action) {
  if (!hasMiddle_)
    return action();
  writer_.forEach("m", "0", "kMiddleRows", [&](const Code &middle) { writer_.bind(middle_, middle), action(); });
}

void March::eachCell(const Polynomial &lead, const std::vector<Expr> &roots, const std::vector<Expr> &own,
                     const CellAction &action) {
  writer_.forEach("c", "0", "kCells", [&](const Code &cell) {
    writer_.bind(cell_, cell);
    const Code column = infix(infix(Code("laneIndex")(), "*", "kCells"), "+", cell), row = code(present_ + lead);
    bindCounter(kLane, infix(tileAt(kLane), "+", column));
    if (marches_)
      bindCounter(kMarch, infix(tileAt(kMarch), schedule_.direction > 0 ? "+" : "-", row));
    if (hasMiddle_)
      bindCounter(kMiddle, infix(tileAt(kMiddle), "+", middle()));

    Dialect dialect;
    dialect.stands = [&](Expr e) { return e.is(Op::Tap) || (held_.contains(e) && std::ranges::count(own, e) == 0); };
    dialect.standIn = [&](Expr e) {
      return e.is(Op::Tap) ? tapAt(e, lead) : heldAt(held_.at(e), held_.at(e).newest + held_.at(e).lead - lead);
    };
    adapt(dialect, column, row, middle());
    Evaluator evaluate(writer_, plan_, roots, dialect);
    action(evaluate);
  });
}

/// Puts values into their places among the held rows.
void March::compute(const Polynomial &lead, const std::vector<Expr> &values, const std::vector<Expr> &holders,
                    const Polynomial &place, const Writer::Action &prepare) {
  eachMiddleRow([&] {
    eachCell(lead, values, holders, [&](Evaluator &evaluate) {
      if (prepare)
        prepare();
      for (size_t i = 0; i < values.size(); ++i)
        writer_.add(Assign{heldAt(held_.at(holders[i]), place), evaluate.assigned(values[i])});
    });
  });
}

void March::moveSums(const Stage &sum) {
  const Fold fold = Fold::of(sum.value);
  std::vector<Expr> initials, nexts, results;
  for (const Fold::Variable &variable : fold.variables)
    initials.push_back(variable.initial), nexts.push_back(variable.next),
        results.push_back(resultOf(sum.value, results.size()));
  const int trips = tripsIn(sum);
  writer_.paragraph();
  compute(sum.lead + trips - 1, initials, results, 0);

  const Polynomial after = toPolynomial(tripsAfter(fold), 64), before = trips - 1 - after, lead = after + sum.lead;
  Evaluator(writer_, plan_, {}).loop(fold.counter, !fold.descending, kUnrollFully, [&] {
    writer_.add(Comment{fmt::format(
        "Each partial result takes this row's taps and moves one place on; number {} is finished.", trips)});
    const Code row = code(present_ + lead);
    const bool skips = schedule_.skipsIdle && !flow_.isChain;
    writer_.when(skips ? conjunction(infix(row, ">=", "0"), infix(row, "<", tile_.dot("rows"))) : "true", [&] {
      compute(lead, nexts, results, before + 1, [&] {
        for (size_t i = 0; i < results.size(); ++i)
          writer_.bind(fold.variables[i].self, heldAt(held_.at(results[i]), before));
      });
    });
  });
}

void March::computeAll() {
  // A value is younger than all that it uses.
  std::vector<Stage> stages = schedule_.stages;
  std::ranges::copy(schedule_.movingSums, std::back_inserter(stages));
  std::ranges::sort(stages, {}, &Stage::value);
  std::set<size_t> taken;
  const auto takeInUpTo = [&](int age) {
    for (size_t i = 0; i < flow_.inputs.size(); ++i)
      if (flow_.inputs[i].age <= age && taken.insert(i).second)
        takeIn(i);
  };
  const auto isReady = [&](const Stage &stage) {
    return std::ranges::count_if(flow_.inputs, [&](const Input &input) { return input.age <= stage.value->age; }) ==
           std::ssize(taken);
  };
  takeInUpTo(0);
  for (auto stage = stages.begin(); stage != stages.end();) {
    takeInUpTo(stage->value->age);
    if (stage->value.is(Op::Fold)) {
      moveSums(*stage++);
      continue;
    }
    const int lead = stage->lead;
    std::vector<Expr> values;
    for (; stage != stages.end() && stage->lead == lead && !stage->value.is(Op::Fold) && isReady(*stage); ++stage)
      values.push_back(stage->value);
    writer_.paragraph();
    compute(lead, values, values, 0);
  }
  takeInUpTo(INT32_MAX);
}

void March::advanceRegisters() {
  for (size_t i = 0; i < windows_.size(); ++i)
    if (schedule_.inputs[i].held > 0)
      writer_.add(Perform{Code("advanceRows")(windows_[i])});
  for (const auto &[value, held] : held_)
    if (held.count > 0)
      writer_.add(
          Perform{Code(held.newest > 0 ? fmt::format("advanceRows<{}>", held.newest) : "advanceRows")(held.rows)});
}

} // namespace systole
