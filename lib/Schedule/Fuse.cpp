#include "Fuse.h"

#include "Cost.h"
#include "Recurrences.h"
#include "Retiming.h"
#include "systole/Analysis/Stencil/Chains.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace systole {
namespace {

constexpr size_t kLongestChain = 12;
constexpr int kDeepest = 16;
constexpr const char *kDoesNotPay = "the halos would cost more than the traffic that is saved";
constexpr const char *kIsCut = "the tuning file cuts the pipeline here";
/// Every GPU has the first. A time loop can do without its fused kernel on one that lacks the second.
constexpr int kSureSharedBytes = 48 << 10, kMaxSharedBytes = 200 << 10;

bool isFeasible(const Chain &chain, const Schedule &schedule, bool repeats) {
  const Overlap overlap = overlapOf(chain, schedule);
  return overlap.columns > 0 && overlap.middleRows > 0 &&
         schedule.steps * overlap.sharedBytesPerStep + overlap.queueBytes <=
             (repeats ? kMaxSharedBytes : kSureSharedBytes) &&
         std::ranges::all_of(chain.dataflow.inputs, [&](const Input &input) {
           return std::max(input.left(), input.right()) <= schedule.cells &&
                  std::max(-input.reach[kMiddle].min, input.reach[kMiddle].max) <= schedule.middleRows;
         });
}

/// How far ahead rows may be copied into shared memory. Only a pass of several steps has too few warps to do without.
std::vector<int> queuesFor(const Chain &chain, Schedule schedule) {
  constexpr int kBytesForOneWarp = 16 << 10; // So that the registers still limit the warps.
  const size_t axes = chain.dataflow.axes.size();
  schedule.queue = 7, schedule.middleRows = schedule.warps = 1;
  const int bytes = overlapOf(chain, schedule).queueBytes;
  if (schedule.steps == 1 || axes == 1 || bytes == 0)
    return {0};
  return {0, axes > 2 ? 2 : bytes <= kBytesForOneWarp ? 7 : 3};
}

/// A tile at a side restores only the border cells next to what a stage writes. So no stage may be wider than one
/// whose border is kept.
bool suitsSideTiles(const Chain &chain) {
  const auto isOrdered = [](Expr a, Expr b) { return toPolynomial(b - a, 64).asConstant().value_or(-1) >= 0; };
  bool keeps = false, isWidest = true;
  for (const Input &input : chain.dataflow.inputs)
    for (const Sides &other : input.keeps ? chain.domains : std::vector<Sides>{}) {
      keeps = true;
      for (size_t axis = 0; axis < other.size(); ++axis) {
        const auto &[first, end] = chain.domains[*input.keeps][axis];
        isWidest &= axis == kMarch || (isOrdered(first, other[axis].first) && isOrdered(other[axis].second, end));
      }
    }
  return chain.dataflow.axes.size() > kMarch && keeps && isWidest;
}

/// A row of the outputs is right once every row that it depends on has come through.
Schedule retimed(const Chain &chain) {
  Schedule schedule = retime(chain.dataflow);
  for (size_t i = 0; i < chain.cones.size(); ++i)
    schedule.warmUp = std::max(schedule.warmUp, schedule.inputs[i].lead - std::min(chain.cones[i][kMarch].min, 0));
  return schedule;
}

/// Whether a pass of this depth ends in an array that it reads, which then needs a second copy.
bool needsMirror(const Chain &chain, const Repeat &loop, int depth) {
  const Dataflow &dataflow = chain.dataflow;
  return std::ranges::any_of(dataflow.outputs, [&](const Output &output) {
    const std::vector<Expr> turns = rotationOf(output.array, &loop);
    return !output.domains.empty() &&
           std::ranges::count(dataflow.outputs, turns[static_cast<size_t>(depth) % turns.size()], &Output::array) > 0;
  });
}

/// The deepest pass, one a little shorter to even out the remainder, and some for few steps. They need a second copy
/// only if the deepest does.
std::vector<int> depthsOf(const Chain &chain, const Repeat &loop, int deepest) {
  std::vector<int> depths = {deepest};
  for (int depth : {deepest - 1, deepest / 2, deepest / 4}) {
    while (depth > 1 && needsMirror(chain, loop, depth) && !needsMirror(chain, loop, deepest))
      --depth;
    if (depth > 1 && depth < depths.back())
      depths.push_back(depth);
  }
  return depths;
}

class Fuser {
public:
  Fuser(Plan &plan, const Requests &requests, const Tuning &tuning)
      : plan_(plan), requests_(requests), tuning_(tuning) {}

  std::string run() {
    unsigned cuts = tuning_.cuts << 1;
    forEachLaunch(plan_.commands, [&](Launch &launch) {
      if (!launch.converts && (std::exchange(cuts, cuts >> 1) & 1))
        launch.whyNotFused = kIsCut;
    });
    visit(plan_.commands);
    return merged_ ? "" : whyNotMerged_;
  }

private:
  std::vector<Schedule> candidatesFor(const Chain &chain, bool repeats) const {
    const size_t axes = chain.dataflow.axes.size();
    const bool stepsAreSet = !repeats || requests_.steps;
    const int deepest = !repeats ? 1 : requests_.steps ? requests_.steps->value : axes == 1 ? kMaxSteps : kDeepest;
    Numbers numbers = tuning_.fused.value_or(Numbers());
    numbers.insert(numbers.end(), tuning_.begin(), tuning_.end());
    std::vector<Schedule> candidates;
    Schedule schedule = retimed(chain);
    for (schedule.steps = stepsAreSet ? deepest : 1; schedule.steps <= deepest; ++schedule.steps)
      for (const int cells : {1, 2, 4, 8, 16})
        for (const int middleRows : {1, 2, 3, 4, 6, 8})
          for (const int warps : {8, 12, 16}) {
            schedule.cells = requests_.cells ? requests_.cells->value : cells;
            schedule.middleRows = middleRows, schedule.warps = warps, schedule.loadsEarly = 1;
            // A pass of one step is mostly bound by memory, and a longer prefetch only gets in its way.
            schedule.lookAhead = axes != 2 ? 0 : schedule.steps > 1 ? 3 : 1;
            // In 3D, ptxas tends to spill from an unrolled march, and the reloads queue up behind the copies.
            schedule.unroll = axes == 2 ? 2 : 1;
            schedule.tileRows = axes > 2 || schedule.steps > 1 ? 256 : std::max(32, 8 * schedule.warmUp);
            for (const int queue : queuesFor(chain, schedule)) {
              schedule.queue = queue;
              for (const auto &[field, value] : numbers)
                schedule.*field = value;
              if (axes <= kMiddle)
                schedule.middleRows = schedule.warps = 1;
              if (isFeasible(chain, schedule, repeats))
                candidates.push_back(schedule);
            }
          }
    return candidates;
  }

  std::variant<Fusion, std::string> tryFusion(std::span<const Command> launches, const Repeat *loop) const {
    if (requests_.mapping && requests_.mapping->value == Mapping::Parallel)
      return "the parallel mapping was asked for";
    if (std::ranges::any_of(launches, [&](const Command &command) {
          const auto *launch = std::get_if<Launch>(&command);
          return &command != launches.data() && launch && launch->whyNotFused == kIsCut;
        }))
      return kIsCut;
    auto built = chainOf(plan_, launches, loop);
    if (const auto *reason = std::get_if<std::string>(&built))
      return *reason;
    Chain &chain = std::get<Chain>(built);
    verify(chain.dataflow);
    chain.hasSideTiles = suitsSideTiles(chain);
    const CostModel model(chain.dataflow, plan_);
    std::vector<Schedule> candidates = candidatesFor(chain, loop != nullptr);
    if (candidates.empty())
      return "the halo would leave nothing of a tile";
    for (Schedule &candidate : candidates)
      candidate.registers = model.fusedRegisters(candidate);
    const auto spills = [](const Schedule &schedule) { return schedule.registers > registersFor(schedule.warps); };
    const auto costOf = [&](const Schedule &schedule) {
      constexpr double kCopiesPerStep = 0.01; // There and back, once in a typical run.
      return model.fused(chain, schedule) +
             (loop && needsMirror(chain, *loop, schedule.steps) ? kCopiesPerStep * model.traffic() : 0);
    };
    const Schedule best =
        std::ranges::min(candidates, {}, [&](const Schedule &s) { return std::pair(spills(s), costOf(s)); });

    double apart = 0;
    for (const Command &command : launches)
      if (const auto &launch = std::get<Launch>(command); launch.nest.loops.size() == chain.dataflow.axes.size())
        apart += std::max(launch.cost, model.traffic() / static_cast<double>(chain.dataflow.inputs.size()));
    const bool isAskedFor = loop && requests_.steps && requests_.steps->value > 1;
    if (!isAskedFor && spills(best))
      return fmt::format("one kernel would need about {} registers, and spill", best.registers);
    if (!isAskedFor && ((!tuning_.fused && model.fused(chain, best) > apart) || best.steps * launches.size() == 1))
      return loop && requests_.steps ? "one step for each pass was asked for" : kDoesNotPay;
    const double cost = costOf(best);
    limitStrides(chain, best);
    const std::vector<int> depths = loop ? depthsOf(chain, *loop, best.steps) : std::vector{1};
    return Fusion{std::move(chain), best, depths, isAskedFor, cost};
  }

  /// Tiles at an edge find the border's elements with 32-bit offsets.
  static void limitStrides(Chain &chain, const Schedule &schedule) {
    const int rows = schedule.tileRows + 3 * schedule.steps * schedule.warmUp + copiedAhead(schedule) +
                     schedule.warps * schedule.middleRows;
    for (const Input &input : chain.dataflow.inputs)
      if (input.keeps)
        chain.applies = both(chain.applies, lessEqual(input.strides[kMarch], index((1 << 29) / rows)));
  }

  void visit(std::vector<Command> &commands) {
    for (Command &command : commands)
      if (auto *repeat = std::get_if<Repeat>(&command))
        merge(*repeat);
    for (size_t first = 0; first < commands.size(); ++first)
      fuseFrom(commands, first);
  }

  void merge(Repeat &repeat) {
    if (overlapSweeps(repeat, requests_)) {
      merged_ = true;
      return;
    }
    auto fusion = repeat.commands.size() > kLongestChain ? fmt::format("it has more than {} nests", kLongestChain)
                                                         : tryFusion(repeat.commands, &repeat);
    if (auto *found = std::get_if<Fusion>(&fusion)) {
      repeat.fusion = std::move(*found), merged_ = true;
      return;
    }
    whyNotMerged_ = repeat.whyNotMerged = std::get<std::string>(fusion);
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
        std::min<std::ptrdiff_t>(kLongestChain, std::find_if(begin, commands.end(), isOther) - begin);
    std::optional<Fusion> best;
    for (std::ptrdiff_t possible = 1, prevented = max + 1; possible + 1 < prevented;) {
      const std::ptrdiff_t length = prevented > max ? std::min(2 * possible, max) : (possible + prevented) / 2;
      auto fusion = tryFusion({begin, begin + length}, nullptr);
      const auto *reason = std::get_if<std::string>(&fusion);
      (reason && *reason != kDoesNotPay ? prevented : possible) = length;
      if (!reason)
        best = std::get<Fusion>(std::move(fusion));
      else if (*reason != kIsCut)
        std::get<Launch>(begin[length - 1]).whyNotFused = *reason;
    }
    if (!best)
      return;
    const Chain &chain = best->chain;
    for (const Expr array : chain.unstored)
      if (isInvariant(chain.applies) && chain.rewritten.empty() &&
          std::ranges::none_of(chain.dataflow.inputs,
                               [&](const Input &input) { return input.array == array && input.keeps; }))
        plan_.arrays.at(array).isUnstored = chain.applies;
    const auto end = begin + std::ssize(chain.sites);
    *begin = Pipeline{std::move(*best), {begin, end}};
    commands.erase(begin + 1, end);
  }

  Plan &plan_;
  const Requests &requests_;
  const Tuning &tuning_;
  bool merged_ = false;
  std::string whyNotMerged_ = "this region has no time loop";
};

} // namespace

std::string fuse(Plan &plan, const Requests &requests, const Tuning &tuning) {
  return Fuser(plan, requests, tuning).run();
}

} // namespace systole
