#include "systole/IR/StageGraph.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace systole {
namespace {

/// The old number of each stage that is used, in their new order.
std::vector<size_t> orderOfStages(const StageGraph &graph) {
  std::set<size_t> used;
  std::vector<size_t> order;
  const std::function<void(size_t)> visit = [&](size_t stage) {
    if (!used.insert(stage).second)
      return;
    if (const Expr value = graph.stages[stage].value)
      for (const Expr tap : collect(value, Op::Tap))
        visit(static_cast<size_t>(tap->value));
    order.push_back(stage);
  };
  for (const Expr tap : collect(resultsOf(graph), Op::Tap))
    visit(static_cast<size_t>(tap->value));
  for (const Output &output : graph.outputs)
    if (output.feeds)
      visit(*output.feeds);

  // Once more, to stay as near to the source's order as they can.
  const std::set<size_t> all = std::exchange(used, {});
  order.clear();
  for (const bool isComputed : {false, true})
    for (const size_t stage : all)
      if (static_cast<bool>(graph.stages[stage].value) == isComputed)
        visit(stage);
  return order;
}

void renumberStages(StageGraph &graph, const std::vector<size_t> &order) {
  const auto numberOf = [&](size_t old) { return std::ranges::find(order, old) - order.begin(); };
  std::vector<Stage> stages;
  std::ranges::transform(order, std::back_inserter(stages), [&](size_t old) { return graph.stages[old]; });
  graph.stages = std::move(stages);
  Rewriter renumber({}, [&](Expr e) {
    return e.is(Op::Tap) ? graph.tap(numberOf(e->value), e->operands) : e->taps ? Expr() : e;
  });
  rewriteAll(graph, std::ref(renumber));
  for (Output &output : graph.outputs)
    if (output.feeds)
      output.feeds = numberOf(*output.feeds);
}

std::string toString(const Sides &sides) {
  std::string text;
  for (const auto &[first, end] : sides)
    text += fmt::format("[{}, {})", toString(first), toString(end));
  return text;
}

std::string toString(const Cone &cone, size_t axes) {
  std::string text;
  for (size_t axis = 0; axis < std::min(axes, kAxes.size()); ++axis)
    text += fmt::format(" {}..{}", cone.at(axis).min, cone.at(axis).max);
  return text;
}

} // namespace

std::optional<Reach> reachOf(Expr offset) {
  constexpr std::int64_t kFarthest = 1 << 28;
  const auto isNear = [](std::int64_t value) { return value > -kFarthest && value < kFarthest; };
  const Polynomial polynomial = toPolynomial(offset, offset.type() == Type::I32 ? 32 : 64);
  std::int64_t min = 0, max = 0;
  for (const auto &[monomial, coefficient] : polynomial.terms()) {
    const bool counts = monomial.size() == 1 && monomial[0].is(Op::Counter);
    const auto first = counts ? asInteger(monomial[0][0]) : 1, end = counts ? asInteger(monomial[0][1]) : 2;
    if ((!counts && !monomial.empty()) || !first || !end || !isNear(*first) || !isNear(*end) || !isNear(coefficient))
      return std::nullopt;
    min += std::min(coefficient * *first, coefficient * (*end - 1));
    max += std::max(coefficient * *first, coefficient * (*end - 1));
  }
  return isNear(min) && isNear(max) ? std::optional(Reach{static_cast<int>(min), static_cast<int>(max)}) : std::nullopt;
}

std::int64_t Invariant::count() const {
  std::int64_t all = 1;
  for (const Expr counter : counters)
    all = std::min<std::int64_t>(all * tripsOf(counter).value_or(1), INT32_MAX);
  return all;
}

int Rim::cellBytes() const {
  int bytes = 0;
  for (const Buffer &buffer : buffers)
    bytes += bytesOf(buffer.type);
  return bytes;
}

// The array's age keeps the taps of different graphs apart, and so their names.
Expr StageGraph::tap(size_t stage, std::vector<Expr> offsets) const {
  const Stage &source = stages.at(stage);
  offsets.resize(kAxes.size(), zero(Type::I32));
  return named(intern(Op::Tap, cellsInWord > 1 ? Type::U32 : source.type, offsets, static_cast<std::int64_t>(stage),
                      std::to_string(source.array->age)),
               source.array->name);
}

Cone StageGraph::cone() const {
  Cone all = {};
  for (const Stage &stage : stages)
    all.include(stage.cone);
  return all;
}

bool StageGraph::hasFringes() const { return std::ranges::any_of(outputs, &Output::hasFringes); }

double densityOf(Expr guard) {
  double density = 1;
  for (const Expr test : conjunctsOf(guard))
    if (test.is(Op::Eq) && test[0].is(Op::Rem) && !isData(test))
      density /= static_cast<double>(std::max<std::int64_t>(asInteger(test[0][1]).value_or(1), 1));
  return density;
}

std::vector<Expr> resultsOf(const StageGraph &graph) {
  std::vector<Expr> all = expressionsOf(Body{graph.stores, graph.terms});
  for (const Output &output : graph.outputs)
    all.insert(all.end(), output.values.begin(), output.values.end());
  if (graph.packing.isInDoubt)
    all.push_back(graph.packing.isInDoubt);
  return all;
}

std::vector<Expr> expressionsOf(const StageGraph &graph) {
  std::vector<Expr> all = resultsOf(graph);
  for (const Stage &stage : graph.stages)
    if (stage.value)
      all.push_back(stage.value);
  return all;
}

void rewriteAll(StageGraph &graph, const std::function<Expr(Expr)> &rewrite) {
  for (Stage &stage : graph.stages)
    if (stage.value)
      stage.value = rewrite(stage.value);
  for (Output &output : graph.outputs)
    std::ranges::transform(output.values, output.values.begin(), rewrite);
  Body rest = {std::move(graph.stores), std::move(graph.terms)};
  rewriteAll(rest, rewrite);
  graph.stores = std::move(rest.stores);
  graph.terms = std::move(rest.terms);
  if (Expr &doubt = graph.packing.isInDoubt; doubt)
    doubt = rewrite(doubt);
}

Cone coneOf(Expr tap) {
  Cone cone = {};
  for (const Axis axis : kAxes) {
    const std::optional<Reach> reach = reachOf(tap[axis]);
    if (!reach)
      throw std::logic_error("the tap " + toString(tap) + " has no fixed offsets");
    cone.at(axis) = *reach;
  }
  return cone;
}

Cone reachOfTap(const StageGraph &graph, Expr tap, Cone extraCells) {
  const int rate = graph.stageOf(tap).rate;
  extraCells[kLane] = {extraCells[kLane].min * rate, extraCells[kLane].max * rate};
  return coneOf(tap) + extraCells;
}

Cone extraCellsOf(const StageGraph &graph, const Stage &stage) {
  Cone extra = {};
  if (graph.halo == Halo::Loaded && stage.value) {
    extra[kLane] = {-stage.left(), stage.right()};
    extra[kMiddle] = stage.reach[kMiddle];
  }
  return extra;
}

Expr slidingStepOf(const StageGraph &graph, const Stage &stage) {
  const Expr sum = stage.value;
  if (!sum || !sum.is(Op::Add) || !isInteger(sum.type()) || bytesOf(sum.type()) < 4 || !sum->variables.empty() ||
      !collect(sum, Op::Fold).empty())
    return {};
  const Expr before = Rewriter({}, [&](Expr e) {
    return e.is(Op::Tap)
               ? rebuild(e, {integer(Type::I32, e[kLane]->value - graph.stageOf(e).rate), e[kMarch], e[kMiddle]})
               : Expr();
  })(sum);
  const Polynomial terms = toResidue(sum), step = terms - toResidue(before);
  return 2 * step.terms().size() < terms.terms().size() ? step.toExpr(sum.type()) : Expr();
}

void fitWindows(StageGraph &graph) {
  struct Uses {
    std::optional<Cone> reach, cone;
    std::optional<Reach> shuffledRows;
  };
  const auto include = [](auto &known, const auto &more) { (known ? *known : known.emplace(more)).include(more); };
  std::vector<Uses> uses(graph.stages.size());
  const auto follow = [&](const std::vector<Expr> &roots, const Cone &cone, const Cone &extra) {
    for (const Expr tap : collect(roots, Op::Tap)) {
      Uses &use = uses[static_cast<size_t>(tap->value)];
      const int rate = graph.stageOf(tap).rate;
      const Cone reach = reachOfTap(graph, tap, extra);
      include(use.reach, reach);
      Cone cells = coneOf(tap);
      for (int *end : {&cells[kLane].min, &cells[kLane].max})
        *end = static_cast<int>(floorDivide(*end, rate));
      include(use.cone, cone + cells);
      if (reach[kLane].min < 0 || reach[kLane].max >= rate)
        include(use.shuffledRows, reach[kMiddle]);
    }
  };
  follow(resultsOf(graph), {}, {});
  for (size_t i = graph.stages.size(); i-- > 0;) {
    Stage &stage = graph.stages[i];
    stage.reach = uses[i].reach.value_or(Cone{});
    stage.cone = uses[i].cone.value_or(Cone{});
    const int firstRow = stage.reach[kMiddle].min;
    stage.shuffledRows = uses[i].shuffledRows.value_or(Reach{firstRow, firstRow});
    if (graph.halo != Halo::Loaded) { // A lane has only its own cells to start from.
      stage.reach.include({});
      stage.shuffledRows = uses[i].shuffledRows.value_or(Reach{});
      stage.shuffledRows.include({});
    }
    if (stage.value)
      follow({stage.value}, stage.cone, extraCellsOf(graph, stage));
  }
}

void normalise(StageGraph &graph) {
  renumberStages(graph, orderOfStages(graph));
  fitWindows(graph);
}

std::string toString(const StageGraph &graph) {
  static constexpr std::array kJobs = {"lanes", "march", "middle", "batch"};
  std::string text;
  for (size_t axis = 0; axis < graph.axes.size(); ++axis)
    text += fmt::format("  {} {}: interior {}\n", kJobs.at(std::min(axis, kAxes.size())), graph.axes[axis]->name,
                        toString(Sides{graph.interior[axis]}));
  for (const Stage &stage : graph.stages) {
    text += fmt::format("  {} {} {}, rate {}, reach{}", stage.value ? "stage" : "input", stage.array->name,
                        nameOf(stage.type), stage.rate, toString(stage.reach, graph.axes.size()));
    const Expr value = stage.value ? stage.value : stage.element;
    text += value ? " = " + toString(value) + "\n" : "\n";
  }
  for (const Invariant &invariant : graph.invariants)
    text += fmt::format("  invariant {} = {}\n", toString(invariant.self), toString(invariant.value));
  for (const Output &output : graph.outputs)
    for (const Expr value : output.values)
      text += fmt::format("  output {} = {}\n", output.array->name, toString(value));
  for (const Store &store : graph.stores)
    text += fmt::format("  store {} = {} if {}\n", store.array->name, toString(store.value), toString(store.guard));
  for (const Expr term : graph.terms)
    text += fmt::format("  term {}\n", toString(term));
  return text;
}

std::string toString(const Rim &rim) {
  const size_t axes = rim.touched.size();
  std::string text = fmt::format("  rim: reach{} in each step, and{} for walls\n", toString(rim.step, axes),
                                 toString(rim.walls, axes));
  for (size_t axis = 0; axis < axes; ++axis)
    if (rim.wraps.at(axis))
      text += fmt::format("    axis {} wraps around {}\n", axis, toString(Sides{rim.touched[axis]}));
  for (const Buffer &buffer : rim.buffers)
    text += fmt::format("    buffer {}{}{}\n", buffer.array->name, buffer.isLoaded ? ", loaded" : "",
                        buffer.stored.empty() ? "" : ", stored");
  for (const Update &update : rim.updates)
    for (const Store &store : update.body.stores)
      text += fmt::format("    update {} in {} = {}{}\n", store.array->name, toString(update.domain),
                          toString(store.value), isTrue(store.guard) ? "" : " if " + toString(store.guard));
  return text;
}

} // namespace systole
