#include "March.h"

#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace systole {
namespace {

void requireHeld(const Polynomial &age, int oldest) {
  if (const auto reach = reachOf(age.toExpr()); !reach || reach->min < 0 || reach->max > oldest)
    throw std::logic_error("a row is used that the schedule does not hold");
}

} // namespace

std::vector<Expr> importsOf(const StageGraph &graph) {
  std::vector<Expr> roots = expressionsOf(graph);
  const auto include = [&](const Stream &stream) {
    roots.insert(roots.end(), {stream.origin, stream.strides[kMarch], stream.strides[kMiddle]});
  };
  for (const Stage &stage : graph.stages)
    if (stage.element) {
      roots.push_back(stage.element);
    } else if (!stage.value) {
      include(stage);
      roots.push_back(stage.array);
    }
  std::ranges::transform(graph.invariants, std::back_inserter(roots), &Invariant::value);
  for (const Output &output : graph.outputs) {
    include(output);
    if (!graph.repeats)
      roots.push_back(output.array);
  }
  return roots;
}

std::string launchBoundsOf(const Schedule &schedule, bool isGreedy) {
  const std::string threads = std::to_string(32 * schedule.warps);
  return isGreedy || schedule.blocks > 1 ? fmt::format("{}, {}", threads, schedule.blocks) : threads;
}

Code tileShapeOf(const Schedule &schedule) {
  return braces({labelled("cells", schedule.cells), labelled("rows", schedule.tileRows),
                 labelled("middleRows", schedule.middleRows), labelled("warps", schedule.warps),
                 labelled("warmUp", schedule.warmUp)},
                "TileShape");
}

March::March(Writer &writer, const Plan &plan, const StageGraph &graph, const Schedule &schedule,
             MarchArguments arguments)
    : writer_(writer), plan_(plan), graph_(graph), schedule_(schedule), arguments_(std::move(arguments)) {}

Code March::code(const Polynomial &p, Type type) {
  Dialect plain;
  plain.keepsNames = false;
  return Evaluator(writer_, plan_, {}, plain)(p.toExpr(type));
}

void March::lower() {
  writer_.add(Declare{"constexpr int", "kCells", number(schedule_.cells)});
  if (isPaired_)
    writer_.add(Declare{"constexpr int", "kPairs", infix("kCells", "/", "2")});
  if (hasMiddle_)
    writer_.add(Declare{"constexpr int", "kMiddleRows", number(schedule_.middleRows)});
  for (size_t axis = 0; axis < graph_.axes.size(); ++axis)
    if (axis > kMiddle)
      bindCounter(axis, tileAt(axis));
    else
      writer_.bind(corner_.emplace_back(fresh(Op::Param, Type::I64, "corner")), tileAt(axis));
  writer_.bind(rows_, tile_.dot("rows"));
  writer_.bind(steps_, "kSteps");
  if (size_.queueBytes + size_.stepBytes > 0)
    shared_ = writer_.let("auto", "shared", Code("sharedMemory")());

  for (size_t stage = 0; stage < graph_.stages.size() && !graph_.stages[stage].value; ++stage)
    openSource(stage);
  for (const Output &output : graph_.outputs)
    if (output.isStored)
      openSink(output);
  for (size_t stage = 0; stage < graph_.stages.size(); ++stage)
    if (graph_.stages[stage].hasBorder)
      openBorder(stage);
  synchronise(1, false);
  loadInvariants();
  declareRegisters();

  writer_.paragraph();
  if (!marches_) {
    writer_.bind(row_, "0");
    return oneRow();
  }
  const std::string row = writer_.name("row");
  writer_.bind(row_, row);
  const Code rows = !loadsHalo_ && schedule_.unroll > 1 ? Code("opaque")(tile_.dot("rows")) : tile_.dot("rows");
  writer_.add(For{Declare{"int", row, code(depth_ * -schedule_.warmUp)}, infix(row, "<", rows), prefix("++", row),
                  schedule_.unroll, writer_.nested([&] { oneRow(); })});
}

void March::loadInvariants() {
  for (const Invariant &invariant : graph_.invariants) {
    std::vector<Code> extents;
    extents.reserve(invariant.counters.size());
    for (const Expr counter : invariant.counters)
      extents.push_back(number(tripsOf(counter).value_or(1)));
    invariants_[invariant.self] =
        writer_.declare({variableTypeOf(invariant.self.type()), invariant.self->name + "_held", {}, extents});
    const std::function<void(size_t)> from = [&](size_t depth) {
      Evaluator evaluate(writer_, plan_, {invariant.value});
      if (depth < invariant.counters.size())
        evaluate.loop(invariant.counters[depth], false, kUnrollFully, [&] { from(depth + 1); });
      else
        writer_.add(Assign{invariantAt(invariant.self), evaluate.assigned(invariant.value)});
    };
    from(0);
  }
}

Code March::invariantAt(Expr self) {
  Code element = invariants_.at(self);
  for (const Expr counter : std::ranges::find(graph_.invariants, self, &Invariant::self)->counters)
    element = element[code(atom(counter) - counter[0]->value)];
  return element;
}

void March::declareRegisters() {
  if (graph_.repeats)
    stepCounter_ = writer_.name("step");
  const auto declare = [&](Type type, const std::string &wish, int ages, Code middleRows, Code cells) {
    std::vector<Code> extents = {number(ages), std::move(cells)};
    if (hasMiddle_)
      extents.insert(extents.begin() + 1, std::move(middleRows));
    if (graph_.repeats)
      extents.insert(extents.begin(), "kSteps");
    const Code registers = writer_.declare({variableTypeOf(type), wish, braces({}), extents});
    return graph_.repeats ? registers[stepCounter_] : registers;
  };
  for (size_t i = 0; const Stage &stage : graph_.stages)
    windows_.push_back(declare(isPaired_ ? Type::U32 : stage.type,
                               stage.array->name + (stage.site ? "_new" : "_window"), schedule_.stages[i++].held + 1,
                               plus("kMiddleRows", stage.reach[kMiddle].width() - 1),
                               plus(wordsFor(stage.rate), stage.left() + stage.right())));
  for (const Partial &partial : schedule_.partials) {
    const int newest = partial.isMoving ? tripsOf(partial) : 0;
    const auto hold = [&](Expr value, const std::string &wish) {
      const Code rows = declare(value.type(), wish, newest + partial.held + 1, "kMiddleRows", words_);
      held_.emplace(value, Held{rows, partial.lead, newest, partial.held});
    };
    if (!partial.isMoving)
      hold(partial.value, partial.value->name.empty() ? "partial" : partial.value->name + "_held");
    else
      for (size_t i = 0; const Fold::Variable &variable : Fold::of(partial.value).variables)
        hold(resultOf(partial.value, i++), variable.self->name + "_after");
  }
}

void March::oneRow() {
  for (const auto &[stage, border] : borders_)
    writer_.add(Perform{border.dot("next")()});
  if (graph_.repeats) {
    feedRows();
    writer_.bind(step_, stepCounter_);
    present_ = atom(row_) + (depth_ - 1 - atom(step_)) * lag_;
    writer_.add(For{Declare{"int", stepCounter_.text, "0"}, infix(stepCounter_, "<", "kSteps"),
                    prefix("++", stepCounter_), kUnrollFully, writer_.nested([&] { oneStep(); })});
    finishRow();
  } else {
    computeStages();
    finishRow();
    advanceRegisters();
  }
  synchronise(copiedAhead(schedule_), std::ranges::any_of(graph_.stages, [&](const Stage &stage) {
                return seamBytesOf(graph_, stage, schedule_) > 0;
              }));
}

void March::oneStep() {
  const NestLoop &loop = arguments_.loop->loop;
  writer_.bind(loop.counter, writer_.let(variableTypeOf(loop.counter.type()), loop.counter->name,
                                         infix(arguments_.firstStep, loop.descending ? "-" : "+", stepCounter_)));
  computeStages();
  writer_.paragraph();
  computeResults();
  advanceRegisters();
}

void March::assignCell(const Code &row, const Output &output, Evaluator &evaluate) {
  for (int element = 0; const Expr value : output.values)
    writer_.add(Assign{row[code(atom(cell_) * output.rate + element++)], evaluate.assigned(value)});
}

void March::computeResults() {
  eachMiddleRow([&] {
    const bool isOwned = !graph_.terms.empty() || !graph_.stores.empty();
    const Code own = isOwned
                         ? writer_.let("unsigned", "own_cells", tile_.dot("ownCells<kCells>")(code(present_), middle()))
                         : Code();
    computeCells({0, resultsOf(graph_)}, [&](Evaluator &evaluate) {
      for (size_t i = 0; i < results_.size(); ++i)
        assignCell(inMiddle(results_[i]), graph_.outputs[i], evaluate);
      if (!isOwned)
        return;
      const Code isOwn = infix(infix(infix(own, ">>", code(atom(cell_))), "&", "1"), "!=", "0");
      if (!graph_.terms.empty())
        writer_.bind(Evaluator::totals(), arguments_.totals[stepCounter_]);
      evaluate.accumulate(graph_.terms, isOwn);
      evaluate.store(graph_.stores, isOwn);
    });
  });
}

/// Neighbours in the schedule's order share a loop where they can, and so share their common parts.
void March::computeStages() {
  std::vector<const Partial *> partials;
  std::vector<size_t> stages;
  const auto finishGroup = [&] { computeTogether(std::exchange(partials, {}), std::exchange(stages, {})); };
  const auto makeRoomFor = [&](Expr value, int lead) {
    const bool isInStep =
        partials.empty() ? stages.empty() || schedule_.stages[stages[0]].lead == lead : partials[0]->lead == lead;
    if (!isInStep || std::ranges::any_of(collect(value, Op::Tap), [&](Expr tap) {
          return std::ranges::count(stages, static_cast<size_t>(tap->value)) > 0;
        }))
      finishGroup();
  };

  auto partial = schedule_.partials.begin();
  for (size_t next = 0; next <= graph_.stages.size(); ++next) {
    for (; partial != schedule_.partials.end() && partial->follows == next; ++partial)
      if (partial->isMoving) {
        finishGroup();
        moveSums(*partial);
      } else {
        makeRoomFor(partial->value, partial->lead);
        partials.push_back(&*partial);
      }
    if (next == graph_.stages.size())
      break;
    const Stage &stage = graph_.stages[next];
    if (!stage.value) {
      takeIn(next);
      continue;
    }
    const bool isWider = !extraCellsOf(graph_, stage).isPoint();
    isWider ? finishGroup() : makeRoomFor(stage.value, schedule_.stages[next].lead);
    stages.push_back(next);
    if (isWider)
      finishGroup();
  }
  finishGroup();
}

void March::computeTogether(const std::vector<const Partial *> &partials, const std::vector<size_t> &stages) {
  if (partials.empty() && stages.empty())
    return;
  Group group = {partials.empty() ? schedule_.stages[stages[0]].lead : partials[0]->lead};
  std::ranges::transform(partials, std::back_inserter(group.own), &Partial::value);
  group.values = group.own;
  for (const size_t stage : stages) {
    group.values.push_back(graph_.stages[stage].value);
    group.extra = extraCellsOf(graph_, graph_.stages[stage]);
  }
  const auto assignAll = [&](Evaluator &evaluate) {
    for (const Expr value : group.own)
      writer_.add(Assign{heldAt(held_.at(value), 0), evaluate.assigned(value)});
    for (const size_t stage : stages)
      assignStage(stage, group, evaluate);
  };
  writer_.paragraph();
  eachMiddleRow([&] { computeCells(group, assignAll); }, group.extra[kMiddle]);
  for (const size_t stage : loadsHalo_ ? std::vector<size_t>{} : stages) {
    restoreBorder(stage);
    exchangeHalo(stage);
  }
}

void March::assignStage(size_t stage, const Group &group, Evaluator &evaluate) {
  const Expr value = graph_.stages[stage].value, step = slidingStepOf(graph_, graph_.stages[stage]);
  bool slides = static_cast<bool>(step);
  walk(value, [&](Expr e) { return slides &= !held_.contains(e); }); // Its taps would be gone.
  const auto assignWhole = [&] { writer_.add(Assign{newestOf(stage), evaluate.assigned(value)}); };
  if (!slides)
    return assignWhole();
  Block whole = writer_.nested(assignWhole), slid = writer_.nested([&] {
    writer_.add(Comment{"The sum slides on from the cell before."});
    writer_.add(Assign{newestOf(stage), infix(newestOf(stage, -1), "+", evaluate(step))});
  });
  writer_.add(If{infix(code(atom(cell_)), "==", number(group.extra[kLane].min)), std::move(whole), std::move(slid)});
}

void March::moveSums(const Partial &sum) {
  const Fold fold = Fold::of(sum.value);
  const int trips = tripsOf(sum);
  const Polynomial after = toPolynomial(tripsAfter(fold), 64), before = trips - 1 - after;
  Group first = {sum.lead + trips - 1}, next = {after + sum.lead};
  for (const Fold::Variable &variable : fold.variables) {
    first.values.push_back(variable.initial);
    next.values.push_back(variable.next);
    next.own.push_back(resultOf(sum.value, next.own.size()));
  }
  const auto compute = [&](const Group &group, const Polynomial &place, bool continues) {
    eachMiddleRow([&] {
      eachCell(group, [&](Evaluator &evaluate) {
        for (size_t i = 0; continues && i < next.own.size(); ++i)
          writer_.bind(fold.variables[i].self, heldAt(held_.at(next.own[i]), before));
        for (size_t i = 0; i < next.own.size(); ++i)
          writer_.add(Assign{heldAt(held_.at(next.own[i]), place), evaluate.assigned(group.values[i])});
      });
    });
  };
  writer_.paragraph();
  compute(first, 0, false);
  Evaluator(writer_, plan_, {}).loop(fold.counter, !fold.descending, kUnrollFully, [&] {
    writer_.add(Comment{fmt::format(
        "Each partial result takes this row's taps and moves one place on; number {} is finished.", trips)});
    const Code row = code(present_ + next.lead);
    const Code isInTile =
        isPacked_ ? tile_.dot("hasRow")(row) : conjunction(infix(row, ">=", "0"), infix(row, "<", tile_.dot("rows")));
    writer_.when(schedule_.skipsIdle && graph_.halo != Halo::Recomputed ? isInTile : "true",
                 [&] { compute(next, before + 1, true); });
  });
}

void March::advanceRegisters() {
  for (size_t i = 0; i < windows_.size(); ++i)
    if (schedule_.stages[i].held > 0)
      writer_.add(Perform{Code("advanceRows")(windows_[i])});
  for (const auto &[value, held] : held_)
    if (held.count > 0)
      writer_.add(
          Perform{Code(held.newest > 0 ? fmt::format("advanceRows<{}>", held.newest) : "advanceRows")(held.rows)});
  for (const auto &[stage, source] : sources_)
    if (source.waiting)
      writer_.add(Perform{Code("advanceRows")(*source.waiting)});
}

Code March::windowRow(size_t stage, int age, const Code &middle) const {
  return hasMiddle_ ? windows_[stage][number(age)][middle] : windows_[stage][number(age)];
}

Code March::newestOf(size_t stage, int cell) {
  const Stage &shape = graph_.stages[stage];
  const Code row = windowRow(stage, 0, hasMiddle_ ? code(atom(middle_) - shape.reach[kMiddle].min) : "0");
  return row[code(atom(cell_) + cell + shape.left())];
}

Code March::heldAt(const Held &held, const Polynomial &place) {
  requireHeld(place, held.newest + held.count);
  return inMiddle(held.rows[code(place)])[code(atom(cell_))];
}

Code March::tapAt(Expr tap, const Polynomial &lead) {
  const auto number = static_cast<size_t>(tap->value);
  const Stage &stage = graph_.stages[number];
  const Polynomial age = schedule_.stages[number].lead - lead - toPolynomial(tap[kMarch], 32) * schedule_.direction;
  requireHeld(age, schedule_.stages[number].held);
  Code row = windows_[number][code(age)];
  if (hasMiddle_)
    row = row[code(atom(middle_) + toPolynomial(tap[kMiddle], 32) - stage.reach[kMiddle].min)];
  return row[code(atom(cell_) * stage.rate + toPolynomial(tap[kLane], 32) + stage.left())];
}

} // namespace systole
