#include "HostLoops.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/Transform/FreeGridSizes.h"
#include "systole/Transform/Passes.h"

#include <algorithm>

namespace systole {
namespace {

Repeat *onlyLoopOf(Variant &variant) {
  return variant.plan.commands.size() == 1 ? std::get_if<Repeat>(variant.plan.commands.data()) : nullptr;
}

/// A call that is made again, for more steps, must take the same plan.
bool suitsAnyCount(const Variant &variant) {
  const std::optional<HostLoop> &loop = variant.plan.hostLoop;
  return loop && variant.plan.conversions.empty() &&
         std::ranges::count(collect(variant.when, Op::Param), loop->steps) == 0;
}

/// A single step may still be given one array as both input and output. Several then fail their checks, and are made
/// one by one.
void allowInPlace(Plan &plan, const Plan &single, const HostLoop &hostLoop) {
  const Expr steps = hostLoop.steps;
  Substitution given;
  if (hostLoop.grid)
    for (const HostLoop::Grid::Array &array : hostLoop.grid->arrays)
      given[array.source] = array.given;
  const auto *loop = std::get_if<Repeat>(plan.commands.data());
  Substitution roles;
  for (const Ring &ring : loop ? loop->rings : std::vector<Ring>{})
    for (size_t i = 0; i < ring.arrays.size(); ++i)
      roles[ring.arrays[i]] = ring.roles[i];
  const auto roleOf = [&](Expr array) { return roles.contains(array) ? roles.at(array) : array; };
  const auto givenFor = [&](Expr array) { return given.contains(array) ? given.at(array) : array; };
  for (const InPlace &pair : single.inPlace) {
    const Expr output = givenFor(pair.output), input = givenFor(pair.input), when = pair.when;
    if (!plan.arrays.contains(output) || !plan.arrays.contains(input))
      continue;
    plan.inPlace.push_back({output, input, both(when, equal(steps, integer(steps.type(), 1)))});
    if (roles.contains(output) || roles.contains(input)) // as the kernels know them
      plan.inPlace.push_back({roleOf(output), roleOf(input), boolean(false)});
  }
}

} // namespace

std::variant<std::vector<Variant>, std::string> planSteps(const Region &region, const Analysed &single,
                                                          const LoopContext &loop, bool isTuned,
                                                          const StepScheduler &schedule, Dumper &dump) {
  if (!loop.obstacle.empty())
    return loop.obstacle;
  if (!region.rowTables.empty())
    return "host statements may move the rows of '" + region.rowTables[0].array->name + "' between two steps";
  // The analysis of a whole application's step takes seconds.
  const auto hasTooMany = [](const Plan &plan) { return plan.commands.size() > kMaxFusedNests; };
  if (std::ranges::all_of(single.versions, [&](const Analysed::Version &version) {
        return hasTooMany(version.plan) && std::ranges::all_of(version.plainPlans, hasTooMany, &PlainPlan::plan) &&
               std::ranges::all_of(version.settings, hasTooMany, &PlainPlan::plan);
      }))
    return "it has more than " + std::to_string(kMaxFusedNests) + " nests";
  Region step = region;
  if (loop.exchanges) // The ranks can compare only scalars.
    hoistElements(step);
  auto repeated = repeatInHostLoop(step, loop);
  if (const auto *reason = std::get_if<std::string>(&repeated))
    return *reason;
  if (const auto reason = loop.exchanges ? freeGridSizes(std::get<RepeatedRegion>(repeated)) : std::nullopt)
    return "ghost cells must be exchanged in every step, since " + *reason;
  auto &[steps, hostLoop] = std::get<RepeatedRegion>(repeated);
  steps.requests.layouts.push_back({{Arrangement::Source}}); // A call of a few steps would not make up for converting.
  try {
    Analysed analysed = analyseRegion(steps, dump, hostLoop);
    for (Analysed::Version &version : analysed.versions)
      allowInPlace(version.plan, single.versions.back().plan, hostLoop);
    std::vector<Variant> merged = schedule(analysed, steps.requests, false);
    const Repeat *first = onlyLoopOf(merged[0]);
    if (!first || !first->fusion)
      return first ? first->whyNotMerged : "no step takes its input straight from the one before";
    // The tuner has timed single calls, so its pick holds for the single steps alone.
    std::vector<Variant> tuned = isTuned ? schedule(analysed, steps.requests, true) : merged;
    if (tuned.size() != merged.size() || !std::ranges::all_of(tuned, suitsAnyCount))
      return "each call converts its arrays to another layout";
    for (size_t i = 0; i < tuned.size(); ++i)
      if (Repeat *own = onlyLoopOf(tuned[i]), *passes = onlyLoopOf(merged[i]); own && passes)
        own->fusion = passes->fusion;
    return tuned;
  } catch (const Refusal &refusal) {
    if (region.requests.steps && refusal.site.token == region.requests.steps->clause.token) { // for the bare reason
      Region unasked = region;
      unasked.requests.steps.reset();
      if (auto planned = planSteps(unasked, single, loop, isTuned, schedule, dump);
          std::holds_alternative<std::string>(planned))
        return planned;
    }
    return refusal.reason;
  }
}

} // namespace systole
