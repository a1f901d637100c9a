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

const Dataflow *Launch::dataflow() const {
  if (const auto *systolic = as<Systolic>())
    return &systolic->dataflow;
  const auto *parallel = as<Parallel>();
  return parallel && parallel->dataflow ? &*parallel->dataflow : nullptr;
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

int seamBytesOf(const Input &input, const Schedule &schedule) {
  constexpr int kBuffers = 2;
  return kBuffers * schedule.warps * (input.reach[kMiddle].width() - 1) * 32 * schedule.cells *
         std::max(bytesOf(input.type), isHalf(input.type) ? 2 : 4);
}

int borderWidthOf(const Chain &chain, const Schedule &schedule, Axis axis) {
  int width = 0;
  for (const Input &input : chain.dataflow.inputs)
    width = std::max({width, -input.reach.at(axis).min, input.reach.at(axis).max});
  while (axis == kLane && width > 0 && width < schedule.cells && schedule.cells % width != 0)
    ++width;
  return width;
}

int borderBytesOf(const Input &input, const Chain &chain, const Schedule &schedule) {
  if (!input.keeps || !chain.hasSideTiles)
    return 0;
  const auto roundUp = [](int n, int unit) { return (std::max(n, 1) + unit - 1) / unit * unit; };
  const int inEnds = 2 * borderWidthOf(chain, schedule, kLane) * schedule.warps * schedule.middleRows;
  const int inRows = 2 * borderWidthOf(chain, schedule, kMiddle) * 32 * schedule.cells;
  const int inSlot = roundUp(inEnds + inRows, inRows > 0 ? 16 : 2); // as BorderShape has it
  return roundUp((copiedAhead(schedule) + 1) * inSlot * bytesOf(input.type), 16);
}

int queueBytesOf(const Input &input, const Schedule &schedule) {
  const int bytes = input.value || schedule.queue == 0 || bytesOf(input.type) < 4 ? 0 : bytesOf(input.type);
  return (schedule.queue + 1) * schedule.warps * schedule.middleRows * 32 * schedule.cells * bytes;
}

Overlap overlapOf(const Chain &chain, const Schedule &schedule) {
  const std::array<Reach, 3> cone = chain.cone();
  const auto lanesFor = [&](int cells) { return (schedule.steps * cells + schedule.cells - 1) / schedule.cells; };
  Overlap overlap = {(32 - lanesFor(-cone[kLane].min) - lanesFor(cone[kLane].max)) * schedule.cells,
                     schedule.warps * schedule.middleRows - schedule.steps * (cone[kMiddle].width() - 1), 0, 0};
  for (const Input &input : chain.dataflow.inputs) {
    overlap.sharedBytesPerStep += seamBytesOf(input, schedule) + borderBytesOf(input, chain, schedule);
    overlap.queueBytes += queueBytesOf(input, schedule);
  }
  return overlap;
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

Work workPerStep(const Dataflow &dataflow, const Schedule &schedule, const Plan &plan) {
  Work work = workOf(expressionsOf(dataflow), plan);
  const std::int64_t cells = std::int64_t{schedule.cells} * schedule.middleRows;
  work.fmas *= cells, work.otherOperations *= cells, work.directLoads *= cells;
  for (const Input &input : dataflow.inputs) {
    const int halo = input.left() + input.right();
    work.loads += input.value ? 0 : schedule.middleRows + (dataflow.isChain ? 0 : input.reach[kMiddle].width() - 1);
    work.shuffles += std::int64_t{halo} * (schedule.middleRows + input.shuffledRows.width() - 1);
  }
  work.stores = schedule.middleRows * std::ssize(dataflow.outputs) + cells * std::ssize(dataflow.stores);
  return work;
}

} // namespace systole
