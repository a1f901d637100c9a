#include "Surveys.h"

#include "Markers.h"
#include "Scatters.h"
#include "systole/Analysis/Analysis.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {

void surveyAhead(Model &model, Launch &launch, const Nest &nest, const std::vector<NestLoop> &outer,
                 const RotatingBuffers &buffers, Plan &plan) {
  const bool gains = launch.is<Scatter>() || (launch.is<Parallel>() && !outer.empty());
  if (launch.inspected.empty() || !gains)
    return;
  Body loads = {{}, expressionsOf(nest.body)};
  if (launch.is<Scatter>())
    std::ranges::copy(placesOf(nest.body), std::back_inserter(loads.terms));

  Nest inRoles = {outer, {}};
  inRoles.loops.insert(inRoles.loops.end(), nest.loops.begin(), nest.loops.end());
  std::vector<Expr> terms;
  std::set<Expr> tapCounters;
  Knowledges knowledge;
  std::int64_t turns = 1;
  for (const Access &read : accessesOf(loads, {})) {
    if (std::ranges::count(launch.inspected, read.array) == 0)
      continue;
    if (!isForeseeable(read.bytes, plan) || !isForeseeable(read.guard, plan))
      return;
    const auto loadOf = [](const Access &a) { return intern(Op::Load, a.type, {a.array, a.bytes, a.guard}); };
    const Expr own = inRoles.body.terms.emplace_back(loadOf(read));
    for (const Expr variable : own->variables)
      if (std::ranges::count(inRoles.loops, variable, &NestLoop::counter) == 0)
        tapCounters.insert(variable);
    const std::vector<Access> phases = buffers.toArrays({read});
    for (const Access &phase : phases) {
      if (std::ranges::count(terms, loadOf(phase)) == 0)
        terms.push_back(loadOf(phase));
      knowledge[phase.array] = Knowledge::Loose;
    }
    turns = std::max(turns, std::ssize(phases));
  }
  for (const Expr counter : tapCounters) {
    if (!counter.is(Op::Counter) || !isInvariant(counter[0]) || !isInvariant(counter[1]))
      return;
    inRoles.loops.push_back({counter, false, nest.site()});
  }

  Nest survey = {inRoles.loops, {{}, terms}};
  for (NestLoop &loop : survey.loops)
    loop.serial = false;
  const Expr when = shortenUnusedLoops(survey, inRoles, turns);
  Launch ahead = {survey, when, boolean(true)};
  try {
    prepareLaunch(model, ahead, {}, knowledge);
  } catch (const Refusal &) { // Its cells have no box.
    return;
  }
  plan.surveys.push_back({std::move(ahead), nest.site(), launch.is<Scatter>()});
  launch.isSurveyed = true;
}

bool mayForgoSurvey(const Launch &launch, const Plan &plan) {
  const auto isDecided = [&](Expr array) { return dataDecidesReads(expressionsOf(launch.nest.body), array); };
  const auto gathersFromField = [&](Expr read) {
    return isData(read[1]) && !read[0].is(Op::Table) && plan.arrays.at(read[0]).written;
  };
  return launch.is<Parallel>() && !launch.isSurveyed && std::ranges::any_of(launch.inspected, isDecided) &&
         std::ranges::none_of(launch.nest.loops, &NestLoop::serial) &&
         std::ranges::none_of(collect(expressionsOf(launch.nest.body), Op::Load), gathersFromField);
}

void forgoSurvey(Launch &launch, const RotatingBuffers &buffers, Plan &plan) {
  if (!mayForgoSurvey(launch, plan))
    return;
  for (const Access &read : accessesOf(launch.nest.body, {}))
    if (std::ranges::count(launch.inspected, read.array) > 0)
      for (const Access &phase : buffers.toArrays({read}))
        plan.arrays.at(phase.array).refusesSurvey = plan.arrays.at(read.array).refusesSurvey = true;
  launch.isSurveyed = true;
}

} // namespace systole
