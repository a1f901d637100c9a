#include "systole/IR/Plan.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kGuessedTrips = 8;
constexpr std::int64_t kMaxCounted = std::int64_t{1} << 30;

template <class Commands, class Visit> void visitLaunches(Commands &commands, const Visit &visit) {
  for (auto &command : commands) {
    if (auto *repeat = std::get_if<Repeat>(&command))
      visitLaunches(repeat->commands, visit);
    else if (auto *pipeline = std::get_if<Pipeline>(&command))
      visitLaunches(pipeline->commands, visit);
    else
      visit(std::get<Launch>(command));
  }
}

/// The box around two whose ends are constants apart, if its corners are theirs.
std::optional<Box> joined(const Box &a, const Box &b) {
  if (a.when != b.when || a.ranges.size() != b.ranges.size())
    return std::nullopt;
  Box around = a;
  int differing = 0;
  for (size_t i = 0; i < a.ranges.size(); ++i) {
    const Range &range = b.ranges[i];
    const auto first = toPolynomial(range.first - a.ranges[i].first, 64).asConstant(),
               last = toPolynomial(range.last - a.ranges[i].last, 64).asConstant();
    if (!first || !last || range.stride != a.ranges[i].stride)
      return std::nullopt;
    differing += *first != 0 || *last != 0 ? 1 : 0;
    around.ranges[i] = {*first < 0 ? range.first : a.ranges[i].first, *last > 0 ? range.last : a.ranges[i].last,
                        range.stride};
  }
  return differing <= 1 || around == a || around == b ? std::optional(around) : std::nullopt;
}

/// A launch with fewer than `axes` loops has too few cells to count.
void addCosts(const std::vector<Command> &commands, size_t axes, double &sum, double &inLoops) {
  for (const Command &command : commands)
    if (const auto *launch = std::get_if<Launch>(&command))
      sum += launch->converts || launch->threadAxes.size() >= axes ? launch->cost : 0;
    else if (const auto *pipeline = std::get_if<Pipeline>(&command))
      sum += pipeline->fusion.cost;
    else if (const auto &repeat = std::get<Repeat>(command); repeat.fusion)
      inLoops += repeat.fusion->cost;
    else
      addCosts(repeat.commands, axes, inLoops, inLoops);
}

} // namespace

PlanCost costOf(const Plan &plan) {
  size_t axes = 0;
  forEachLaunch(plan.commands,
                [&](const Launch &launch) { axes = std::max(axes, launch.converts ? 0 : launch.threadAxes.size()); });
  PlanCost cost;
  addCosts(plan.commands, axes, cost.once, cost.perIteration);
  return cost;
}

bool ArrayPlan::has(Touch touch) const { return std::ranges::count(boxes, touch, &std::pair<Touch, Box>::first) > 0; }

void ArrayPlan::add(Touch touch, const Box &box) {
  for (auto other = boxes.begin(); (touch == Touch::Reads || touch == Touch::Speculates) && other != boxes.end();
       ++other)
    if (const auto both = other->first == touch ? joined(other->second, box) : std::nullopt) {
      boxes.erase(other);
      return add(touch, *both);
    }
  if (!isFalse(box.when) && std::ranges::count(boxes, std::pair(touch, box)) == 0)
    boxes.emplace_back(touch, box);
}

const StageGraph *Launch::graph() const {
  if (const auto *systolic = as<Systolic>())
    return &systolic->graph;
  const auto *parallel = as<Parallel>();
  return parallel && parallel->graph ? &*parallel->graph : nullptr;
}

Launch withThreadForEachCell(Launch launch) {
  Parallel parallel = {"it is the plan for calls in which it turns out to be faster"};
  if (launch.graph())
    parallel.graph = *launch.graph();
  launch.algorithm = std::move(parallel);
  launch.alternatives.clear();
  return launch;
}

Mapping Launch::mapping() const {
  if (const auto *contraction = as<Contraction>())
    return contraction->mapping;
  if (const auto *wavefront = as<Wavefront>())
    return wavefront->skew > 0 ? Mapping::Wavefront : Mapping::Scan;
  if (is<Scan>())
    return Mapping::Scan;
  return is<Systolic>() ? Mapping::Systolic : Mapping::Parallel;
}

void forEachLaunch(std::vector<Command> &commands, const std::function<void(Launch &)> &visit) {
  visitLaunches(commands, visit);
}
void forEachLaunch(const std::vector<Command> &commands, const std::function<void(const Launch &)> &visit) {
  visitLaunches(commands, visit);
}

std::vector<const Launch *> partsFrom(const std::vector<Command> &commands, size_t first) {
  std::vector<const Launch *> parts;
  for (size_t i = first; i < commands.size(); ++i) {
    const auto *launch = std::get_if<Launch>(&commands[i]);
    if (!launch || !launch->part || launch->part->isFirst != (i == first))
      break;
    parts.push_back(launch);
  }
  return parts;
}

bool finishesWith(const Command &command, const Command &next) {
  const auto *reducing = std::get_if<Launch>(&command), *algebra = std::get_if<Launch>(&next);
  return reducing && algebra && reducing->reduction && !reducing->isBeside && algebra->nest.loops.empty() &&
         algebra->inspected.empty() && algebra->when == reducing->when;
}

void forEachFusion(const std::vector<Command> &commands, const std::function<void(const Fusion &)> &visit) {
  for (const Command &command : commands)
    if (const auto *pipeline = std::get_if<Pipeline>(&command))
      visit(pipeline->fusion);
    else if (const auto *repeat = std::get_if<Repeat>(&command))
      repeat->fusion ? visit(*repeat->fusion) : forEachFusion(repeat->commands, visit);
}

std::vector<Expr> rotationOf(Expr array, const Repeat *loop) {
  for (Ring ring : loop ? loop->rings : std::vector<Ring>{})
    if (const auto role = std::ranges::find(ring.roles, array); role != ring.roles.end())
      return std::ranges::rotate(ring.roles, role), ring.roles;
  return {array};
}

Work workOf(const std::vector<Expr> &roots, const Plan &plan) {
  std::map<Expr, std::int64_t> trips; // of the fold that each variable belongs to
  for (const Expr node : collect(roots, Op::Fold)) {
    const Fold fold = Fold::of(node);
    trips[fold.counter] = tripsOf(fold.counter).value_or(kGuessedTrips);
  }
  Work work;
  walk(roots, [&](Expr e) {
    const bool onData = isData(e);
    std::int64_t times = 1;
    for (const Expr variable : e->variables)
      if (trips.contains(variable))
        times = std::min(times * std::min(trips[variable], kMaxCounted), kMaxCounted);
    if (e.is(Op::Load))
      work.directLoads += e[0].is(Op::Table) || plan.arrays.at(e[0]).table ? 0 : times;
    else if (e.is(Op::Fma))
      work.fmas += times;
    else if (onData && e->op > Op::Convert)
      work.otherOperations += times;
    return onData;
  });
  return work;
}

Work workPerRow(const StageGraph &graph, const Schedule &schedule, const Plan &plan) {
  Work work = workOf(expressionsOf(graph), plan);
  const std::int64_t cells = std::int64_t{schedule.cells} * schedule.middleRows;
  work.fmas *= cells, work.otherOperations *= cells / graph.cellsInWord, work.directLoads *= cells;
  for (const Stage &stage : graph.stages) {
    work.loads += loadedRowsOf(graph, stage, schedule);
    work.shuffles += shufflesOf(graph, stage, schedule);
  }
  work.stores = schedule.middleRows * std::ranges::count(graph.outputs, true, &Output::isStored) +
                cells * std::ssize(graph.stores);
  return work;
}

} // namespace systole
