#include "Fuse.h"

#include "Cheapening.h"
#include "Cost.h"
#include "Forms.h"
#include "Lookups.h"
#include "Recurrences.h"
#include "Retiming.h"
#include "systole/Analysis/Stencil/Fusion.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/Polyhedral/Accesses.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace systole {
namespace {

constexpr int kDeepest = 16, kWarpsSideBySide = 4;

struct Declined {
  enum Kind : std::uint8_t {
    Impossible,
    Cut,       // by the tuning file
    DoesNotPay // A longer run of nests still may.
  };
  Kind kind;
  std::string reason;
};

/// A time loop can do without its fused kernels on a GPU that has too little. A pipeline cannot, since its
/// intermediates are never allocated.
int sharedBytesFor(const StageGraph &graph, const Target &target) {
  return graph.repeats ? target.sharedBytesOnAll - kSharedBytesForTables : target.staticSharedBytes;
}

bool isFeasible(const StageGraph &graph, const Schedule &schedule, const Target &target) {
  const TileSize tile = tileSizeOf(graph, schedule);
  constexpr int kMaskBits = 32;
  if (graph.keepsBorder &&
      (borderWidthOf(graph, schedule, kLane) > schedule.cells || schedule.cells + schedule.middleRows > kMaskBits))
    return false;
  if (std::ranges::any_of(graph.outputs,
                          [&](const Output &output) { return schedule.cells * output.rate > kMaskBits; }))
    return false;
  for (size_t i = 0; graph.hasFringes() && i < graph.stages.size(); ++i)
    if (!graph.stages[i].value && schedule.stages[i].lead < 0) // It would load a row that it has overwritten.
      return false;
  return schedule.cells % graph.cellsInWord == 0 && tile.columns > 0 && tile.middleRows > 0 &&
         schedule.steps * tile.stepBytes + tile.queueBytes <= sharedBytesFor(graph, target) &&
         std::ranges::all_of(graph.stages, [&](const Stage &stage) {
           return std::max(-stage.reach[kMiddle].min, stage.reach[kMiddle].max) <= schedule.middleRows;
         });
}

/// Whether shared memory has room for a patch that stores as much as its halo along each axis.
bool patchFits(const Fusion &fusion, int steps, const Target &target) {
  constexpr int kShortestSide = 8;
  double bytes = fusion.rim.cellBytes();
  for (size_t axis = 0; axis < fusion.graph.axes.size(); ++axis) {
    const int halo = steps * (fusion.rim.step.at(axis).width() - 1) + 2 * (fusion.rim.walls.at(axis).width() - 1);
    bytes *= std::max(2 * halo, kShortestSide);
  }
  return bytes <= sharedBytesFor(fusion.graph, target);
}

/// How far ahead rows may be copied into shared memory. Only a pass of several steps has too few warps to do without.
std::vector<int> queuesFor(const StageGraph &graph, Schedule schedule) {
  constexpr int kBytesForOneWarp = 16 << 10; // So that the registers still limit the warps.
  const size_t axes = graph.axes.size();
  schedule.queue = 7;
  schedule.middleRows = schedule.warps = 1;
  const int bytes = tileSizeOf(graph, schedule).queueBytes;
  if (schedule.steps == 1 || axes == 1 || bytes == 0)
    return {0};
  return {0, axes > 2 ? 2 : bytes <= kBytesForOneWarp ? 7 : 3};
}

/// The deepest pass, one a little shorter to even out the remainder, and some for few steps. They need a second copy
/// only if the deepest does.
std::vector<int> depthsOf(const Rim &rim, const Repeat &loop, int deepest) {
  std::vector<int> depths = {deepest};
  for (int depth : {deepest - 1, deepest / 2, deepest / 4}) {
    while (depth > 1 && needsMirror(rim, loop, depth) && !needsMirror(rim, loop, deepest))
      --depth;
    if (depth > 1 && depth < depths.back())
      depths.push_back(depth);
  }
  return depths;
}

/// The cost of a cell, if each array that the nest sweeps is read or written once.
double trafficOf(const Nest &nest, const Plan &plan) {
  std::map<std::pair<Expr, bool>, int> streams;
  for (const Access &access : accessesOf(nest.body, {}))
    if (std::ranges::all_of(nest.counters(), [&](Expr counter) { return dependsOn(access.bytes, counter); }))
      streams[{access.array, access.writes}] = bytesOf(access.type);
  double bytes = 0;
  for (const auto &[stream, size] : streams)
    bytes += size;
  return plan.target->costs.perByte * bytes;
}

/// On a smaller grid, short tiles are mostly fringe, and the cache serves the nests well enough.
Expr isLarge(const Sides &box, const Target &target) {
  constexpr std::int64_t kCellsForEach = 32 << 10; // multiprocessor; two sweeps and a restriction in f64 break even
  Expr cells = index(1);
  for (const auto &[first, end] : box)
    cells = cells * binary(Op::Max, collectTerms(end - first), index(0));
  return less(index(kCellsForEach * target.multiprocessors), cells);
}

class Fuser {
public:
  Fuser(Plan &plan, const Requests &requests, const Tuning &tuning)
      : plan_(plan), requests_(requests), tuning_(tuning) {}

  std::string run() {
    unsigned cuts = tuning_.cuts << 1;
    forEachLaunch(plan_.commands, [&](Launch &launch) {
      if (!launch.converts && (std::exchange(cuts, cuts >> 1) & 1)) {
        cutBefore_.insert(launch.nest.body.stores.data());
        launch.whyNotFused = "the tuning file cuts the pipeline here";
      }
    });
    visit(plan_.commands);
    return merged_ ? "" : whyNotMerged_;
  }

private:
  std::vector<Schedule> candidatesFor(const StageGraph &graph, const CostModel &model) const {
    const size_t axes = graph.axes.size();
    const bool repeats = graph.repeats;
    const bool stepsAreSet = !repeats || requests_.steps;
    const int deepest = !repeats ? 1 : requests_.steps ? requests_.steps->value : axes == 1 ? kMaxSteps : kDeepest;
    Numbers numbers = tuning_.fused.value_or(Numbers());
    numbers.insert(numbers.end(), tuning_.begin(), tuning_.end());
    std::vector<Schedule> candidates;
    Schedule schedule = retime(graph);
    for (schedule.steps = stepsAreSet ? deepest : 1; schedule.steps <= deepest; ++schedule.steps)
      for (const int cells : {1, 2, 4, 8, 16})
        for (const int middleRows : {1, 2, 3, 4, 6, 8})
          for (const int warps : {8, 12, 16}) {
            schedule.cells = requests_.cells ? requests_.cells->value : cells;
            schedule.middleRows = middleRows, schedule.loadsEarly = 1;
            // A pass of one step is mostly bound by memory, and a longer prefetch only gets in its way.
            schedule.lookAhead = axes != 2 ? 0 : schedule.steps > 1 ? 3 : 1;
            schedule.tileRows =
                axes > 2 || schedule.steps > 1 || graph.hasFringes() ? 512 : std::max(32, 8 * schedule.warmUp);
            schedule.warps = graph.isSideBySide() ? kWarpsSideBySide : warps;
            // Short tiles suit memory, and tall ones warm up less often.
            if (!repeats && axes == 2 && model.arithmetic() > model.traffic())
              schedule.tileRows = 512;
            for (const int queue : queuesFor(graph, schedule))
              for (const int unroll : {2, 1}) {
                schedule.queue = queue;
                schedule.unroll = axes == 1 ? 1 : unroll;
                for (const auto &[field, value] : numbers)
                  schedule.*field = value;
                if (axes <= kMiddle)
                  schedule.middleRows = 1;
                if (axes <= kMiddle && !graph.isSideBySide())
                  schedule.warps = 1;
                if (isFeasible(graph, schedule, *plan_.target))
                  candidates.push_back(schedule);
              }
          }
    return candidates;
  }

  bool spills(const Schedule &schedule) const {
    return schedule.registers > registersFor(schedule.warps, *plan_.target);
  }

  /// Gives a fusion its cheapest schedule. False if it has none.
  bool chooseSchedule(Fusion &fusion, const Repeat *loop) const {
    constexpr double kCopiesPerStep = 0.01; // There and back, once in a typical run.
    constexpr double kInGlobalMemory = 3;   // the time of a patch there, over that of one in shared memory
    const CostModel model(fusion.graph, plan_);
    std::optional<std::pair<bool, double>> best;
    const std::int64_t maxSteps =
        loop && !requests_.steps
            ? std::max<std::int64_t>(tripsOf(loop->loop.counter).value_or(INT32_MAX) - fusion.trailingSteps, 1)
            : INT32_MAX;
    for (Schedule &candidate : candidatesFor(fusion.graph, model)) {
      if (candidate.steps > maxSteps)
        continue;
      candidate.registers = model.registers(candidate);
      const bool fits = patchFits(fusion, candidate.steps, *plan_.target);
      const double cost =
          model.systolic(candidate) +
          (fusion.graph.hasRim && !fusion.graph.keepsBorder ? model.patches(fusion.rim, candidate.steps) : 0) *
              (fits ? 1 : kInGlobalMemory) +
          (loop && needsMirror(fusion.rim, *loop, candidate.steps) ? kCopiesPerStep * model.traffic() : 0);
      if (best && *best <= std::pair(spills(candidate), cost))
        continue;
      best = {spills(candidate), cost};
      fusion.schedule = candidate;
      fusion.cost = cost * fusion.members;
      fusion.patchesAreShared = fits;
    }
    return best.has_value();
  }

  std::variant<Fusion, Declined> tryFusion(std::span<const Command> launches, const Repeat *loop) const {
    if (requests_.mapping && requests_.mapping->value == Mapping::Parallel)
      return Declined{Declined::Impossible, "the parallel mapping was asked for"};
    for (const Command &command : launches.subspan(1))
      if (const auto *launch = std::get_if<Launch>(&command);
          launch && cutBefore_.contains(launch->nest.body.stores.data()))
        return Declined{Declined::Cut, launch->whyNotFused};
    auto built = fusionOf(plan_, launches, loop);
    if (const auto *reason = std::get_if<std::string>(&built))
      return Declined{Declined::Impossible, *reason};
    Fusion &fusion = std::get<Fusion>(built);
    cheapenOperations(fusion.graph);
    const auto rankOf = [&](const Fusion &some) { return std::pair(spills(some.schedule), some.cost); };
    if (!chooseSchedule(fusion, loop))
      return Declined{Declined::Impossible, "no tile has room for their halo and also fits in shared memory"};
    for (StageGraph &graph : otherFormsOf(fusion.graph, plan_)) {
      Fusion other = fusion;
      other.graph = std::move(graph);
      if (chooseSchedule(other, loop) && rankOf(other) < rankOf(fusion))
        fusion = std::move(other);
    }

    const Schedule &best = fusion.schedule;
    double apart = 0;
    for (const Command &command : launches)
      if (const auto &launch = std::get<Launch>(command); dimensionsOf(launch.nest) >= fusion.graph.axes.size())
        apart += std::max(launch.cost, trafficOf(launch.nest, plan_));
    fusion.depthIsSet = loop && requests_.steps && requests_.steps->value > 1;
    if (!fusion.depthIsSet && spills(best))
      return Declined{Declined::Impossible,
                      fmt::format("one kernel would need about {} registers, and spill", best.registers)};
    if (!fusion.depthIsSet && ((!tuning_.fused && fusion.cost > apart) || best.steps * launches.size() == 1))
      return Declined{Declined::DoesNotPay, loop && requests_.steps
                                                ? "one step for each pass was asked for"
                                                : "the halos would cost more than the traffic that is saved"};
    if (fusion.graph.keepsBorder)
      for (const auto &[axis, cells] : {std::pair(kLane, best.cells), std::pair(kMiddle, best.middleRows)}) {
        const auto &[first, end] = fusion.graph.interior[axis];
        fusion.applies = both(fusion.applies, lessEqual(index(cells), collectTerms(end - first)));
      }
    const bool isAskedFor = fusion.depthIsSet || requests_.mapping || requests_.cells || tuning_.fused;
    fusion.alwaysMarches = !fusion.graph.hasRim || fusion.graph.keepsBorder || isAskedFor;
    if (fusion.graph.hasFringes() && !isAskedFor)
      fusion.applies = both(fusion.applies, isLarge(fusion.graph.interior, *plan_.target));
    fusion.lookups = smallLookupsOf(fusion.graph, plan_);
    fusion.depths = loop ? depthsOf(fusion.rim, *loop, best.steps) : std::vector{1};
    return fusion;
  }

  void visit(std::vector<Command> &commands) {
    for (Command &command : commands)
      if (auto *repeat = std::get_if<Repeat>(&command))
        merge(*repeat);
    for (size_t first = 0; first < commands.size(); ++first)
      fuseFrom(commands, first);
  }

  void merge(Repeat &repeat) {
    if (!plan_.hostLoop && overlapSweeps(repeat, requests_)) {
      merged_ = true;
      return;
    }
    auto fusion = repeat.commands.size() > kMaxFusedNests
                      ? Declined{Declined::Impossible, fmt::format("it has more than {} nests", kMaxFusedNests)}
                      : tryFusion(repeat.commands, &repeat);
    if (auto *found = std::get_if<Fusion>(&fusion)) {
      repeat.fusion = std::move(*found), merged_ = true;
      if (plan_.hostLoop) // The host may turn out to need the arrays after every step.
        visit(repeat.commands);
      return;
    }
    whyNotMerged_ = repeat.whyNotMerged = std::get<Declined>(fusion).reason;
    visit(repeat.commands);
  }

  /// Takes the longest run that pays, since only a whole pipeline leaves its intermediates unstored. What prevents a
  /// run also prevents a longer one, so the length doubles until something does, and is then bisected.
  void fuseFrom(std::vector<Command> &commands, size_t first) {
    const auto begin = commands.begin() + static_cast<std::ptrdiff_t>(first);
    const auto isOther = [](const Command &command) {
      const auto *launch = std::get_if<Launch>(&command);
      return !launch || launch->reduction || !launch->is<Parallel, Systolic>() ||
             std::ranges::any_of(launch->nest.body.stores,
                                 [](const Store &store) { return store.array.is(Op::Temporary); });
    };
    const std::ptrdiff_t max =
        std::min<std::ptrdiff_t>(kMaxFusedNests, std::find_if(begin, commands.end(), isOther) - begin);
    std::optional<Fusion> best;
    for (std::ptrdiff_t possible = 1, prevented = max + 1; possible + 1 < prevented;) {
      const std::ptrdiff_t length = prevented > max ? std::min(2 * possible, max) : (possible + prevented) / 2;
      auto fusion = tryFusion({begin, begin + length}, nullptr);
      const auto *declined = std::get_if<Declined>(&fusion);
      (declined && declined->kind != Declined::DoesNotPay ? prevented : possible) = length;
      if (!declined)
        best = std::get<Fusion>(std::move(fusion));
      else if (declined->kind != Declined::Cut)
        std::get<Launch>(begin[length - 1]).whyNotFused = declined->reason;
    }
    if (!best)
      return;
    for (const Expr array : best->unstored)
      if (!plan_.hostLoop && isInvariant(best->applies) && best->rewritten.empty() &&
          std::ranges::none_of(best->rim.buffers, &Buffer::hasFringes) &&
          std::ranges::none_of(best->rim.buffers,
                               [&](const Buffer &buffer) { return buffer.array == array && buffer.isLoaded; }))
        plan_.arrays.at(array).isUnstored = best->applies;
    const auto end = begin + std::ssize(best->sites);
    *begin = Pipeline{std::move(*best), {begin, end}};
    commands.erase(begin + 1, end);
  }

  Plan &plan_;
  const Requests &requests_;
  const Tuning &tuning_;
  std::set<const Store *> cutBefore_; // A launch is known by its stores, which stay in place when it is moved.
  bool merged_ = false;
  std::string whyNotMerged_ = "this region has no time loop whose steps run wholly on the GPU";
};

} // namespace

size_t dimensionsOf(const Nest &nest) {
  const Polynomial end = nest.loops.size() == 1 ? toPolynomial(nest.loops[0].counter[1], 64) : Polynomial();
  return std::max(nest.loops.size(), end.isZero() ? 0 : end.terms().begin()->first.size());
}

bool needsMirror(const Rim &rim, const Repeat &loop, int depth) {
  const auto isOutput = [&](Expr array) {
    return std::ranges::any_of(rim.buffers, [&](const Buffer &b) { return b.array == array && !b.stored.empty(); });
  };
  return std::ranges::any_of(rim.buffers, [&](const Buffer &buffer) {
    const std::vector<Expr> turns = rotationOf(buffer.array, &loop);
    return isOutput(buffer.array) && isOutput(turns[static_cast<size_t>(depth) % turns.size()]);
  });
}

std::string fuse(Plan &plan, const Requests &requests, const Tuning &tuning) {
  return Fuser(plan, requests, tuning).run();
}

} // namespace systole
