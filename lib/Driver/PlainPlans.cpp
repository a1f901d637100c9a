#include "PlainPlans.h"

#include "systole/Analysis/Analysis.h"
#include "systole/IR/Build.h"
#include "systole/IR/Nest.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

/// Orders plans by how often they go over their arrays. Of two fusions, the one with fewer axes or nests has less halo.
double sweepsOf(const std::vector<Command> &commands) {
  constexpr double kForEachAxis = 0.1, kForEachNest = 0.001, kTimeSteps = 8;
  const auto ofFusion = [](const Fusion &fusion) {
    return 1 + kForEachAxis * static_cast<double>(fusion.graph.axes.size()) +
           kForEachNest * static_cast<double>(fusion.sites.size());
  };
  double sweeps = 0;
  for (const Command &command : commands)
    if (const auto *repeat = std::get_if<Repeat>(&command))
      sweeps += repeat->fusion ? ofFusion(*repeat->fusion) : kTimeSteps * sweepsOf(repeat->commands);
    else if (const auto *pipeline = std::get_if<Pipeline>(&command))
      sweeps += ofFusion(pipeline->fusion);
    else
      sweeps += std::get<Launch>(command).converts ? 0 : 1;
  return sweeps;
}

/// `rival` is null if a clause cannot be honoured without the plain form.
bool pays(const PlainForm &form, const Plan &plan, const Plan *rival) {
  bool fuses = false, isSystolic = false;
  forEachFusion(plan.commands, [&](const Fusion &) { fuses = true; });
  forEachLaunch(plan.commands, [&](const Launch &launch) { isSystolic |= launch.is<Systolic>(); });
  return !rival || form.worth == PlainForm::Always || (form.worth == PlainForm::IfSystolic && isSystolic) ||
         sweepsOf(plan.commands) + (fuses ? 0 : 0.5) < sweepsOf(rival->commands);
}

/// Dropping an arm that does not run saves nothing by itself: the setting must fuse or march more, or make a launch
/// cheaper.
bool beats(const Plan &setting, const Plan &general) {
  constexpr double kWorthItsKernels = 0.8;
  const auto launchesOf = [](const Plan &plan) {
    std::pair<size_t, size_t> counts; // of all, and of the marches
    forEachLaunch(plan.commands, [&](const Launch &launch) {
      counts.first += launch.converts ? 0 : 1;
      counts.second += launch.is<Systolic>() ? 1 : 0;
    });
    return counts;
  };
  const auto fusedBy = [](const Plan &plan) {
    std::set<std::vector<unsigned>> groups;
    forEachFusion(plan.commands, [&](const Fusion &fusion) {
      std::vector<unsigned> group = {fusion.schedule.steps > 1 ? 1U : 0U};
      std::ranges::transform(fusion.sites, std::back_inserter(group), &Site::token);
      groups.insert(group);
    });
    return groups;
  };
  const PlanCost own = costOf(setting), other = costOf(general);
  const auto [launches, marches] = launchesOf(setting);
  const auto [generalLaunches, generalMarches] = launchesOf(general);
  const bool isCheaper = own.once + own.perIteration < kWorthItsKernels * (other.once + other.perIteration);
  return !std::ranges::includes(fusedBy(general), fusedBy(setting)) || marches > generalMarches ||
         (launches == generalLaunches && isCheaper);
}

/// What stops the plain form is what the user would have to change.
void takeReasons(std::vector<Command> &commands, const std::vector<Command> &plain) {
  for (Command &command : commands) {
    auto *repeat = std::get_if<Repeat>(&command);
    auto *launch = std::get_if<Launch>(&command);
    for (const Command &other : plain) {
      const auto *otherRepeat = std::get_if<Repeat>(&other);
      const auto *otherLaunch = std::get_if<Launch>(&other);
      if (repeat && otherRepeat && !repeat->fusion && !otherRepeat->fusion &&
          repeat->loop.site.line == otherRepeat->loop.site.line) {
        repeat->whyNotMerged = otherRepeat->whyNotMerged;
        takeReasons(repeat->commands, otherRepeat->commands);
      } else if (launch && otherLaunch && !launch->whyNotFused.empty() && !otherLaunch->whyNotFused.empty() &&
                 !launch->nest.body.stores.empty() && !otherLaunch->nest.body.stores.empty() &&
                 launch->nest.body.stores[0].site.line == otherLaunch->nest.body.stores[0].site.line) {
        launch->whyNotFused = otherLaunch->whyNotFused;
      }
    }
  }
}

/// What stops the region as it was written is no news, where an earlier plan has got round it.
void blameAssumptions(std::vector<Command> &commands) {
  const std::string reason = "that needs what the earlier plan assumes";
  for (Command &command : commands)
    if (auto *repeat = std::get_if<Repeat>(&command); repeat && !repeat->whyNotMerged.empty()) {
      repeat->whyNotMerged = reason;
      blameAssumptions(repeat->commands);
    } else if (auto *launch = std::get_if<Launch>(&command); launch && !launch->whyNotFused.empty()) {
      launch->whyNotFused = reason;
    }
}

void qualify(Variant &variant, const std::string &words) {
  if (!words.empty())
    variant.qualifier = words + (variant.qualifier.empty() ? "" : " and ") + variant.qualifier;
}

std::vector<Variant> planForm(const PlainPlan &plain, const Requests &requests, const Scheduler &schedule,
                              bool mayDecline) {
  Region region = plain.form.region;
  region.requests = requests;
  return planLayouts(region, plain.plan, schedule, mayDecline);
}

/// One for each plain form that pays, and then those of the region as it was written.
std::vector<Variant> planForms(const Region &region, const Plan &written, const std::vector<PlainPlan> &plainPlans,
                               const Scheduler &schedule, bool mayDecline) {
  std::vector<Variant> asWritten, variants;
  std::optional<Refusal> refusal;
  try {
    asWritten = planLayouts(region, written, schedule, mayDecline);
  } catch (const Refusal &why) {
    refusal = why;
  }
  const bool isRefused = refusal.has_value();
  for (const PlainPlan &plain : plainPlans) {
    const PlainForm &form = plain.form;
    std::vector<Variant> own;
    try {
      own = planForm(plain, region.requests, schedule, mayDecline);
    } catch (const Refusal &why) {
      refusal = isRefused ? std::optional(why) : std::nullopt;
      continue;
    }
    if (!pays(form, own.front().plan, isRefused ? nullptr : &asWritten.front().plan)) {
      takeReasons(asWritten.back().plan.commands, own.back().plan.commands);
      continue;
    }
    if (form.assumptions.empty() && form.region.checks.size() == region.checks.size() && written.inPlace.empty()) {
      for (Variant &variant : own)
        qualify(variants.emplace_back(std::move(variant)), plainPlans.size() > 1 ? "no earlier plan applies" : "");
      return variants;
    }
    for (Variant &variant : own) {
      variant.isTentative = true;
      qualify(variants.emplace_back(std::move(variant)),
              form.assumptions.empty() ? "its checks pass" : fmt::format("{}", fmt::join(form.assumptions, " and ")));
    }
  }
  if (refusal && variants.empty())
    throw std::move(*refusal);
  if (isRefused) { // An earlier plan honours the clauses.
    Region unasked = region;
    unasked.requests.layouts.clear();
    asWritten = planLayouts(unasked, written, schedule, true);
  }
  const bool isLast = !variants.empty();
  const bool isSolved = isLast && sweepsOf(variants.front().plan.commands) < 2;
  for (Variant &variant : asWritten) {
    if (isSolved)
      blameAssumptions(variant.plan.commands);
    qualify(variants.emplace_back(std::move(variant)), isLast ? "no earlier plan applies" : "");
  }
  return variants;
}

} // namespace

bool mayPay(const PlainForm &form) {
  const Region &region = form.region;
  if (form.worth == PlainForm::Nothing || form.worth == PlainForm::Always)
    return form.worth == PlainForm::Always;
  if (region.requests.mapping && region.requests.mapping->value == Mapping::Parallel &&
      (region.requests.mapping->clause || (!region.requests.steps && !region.requests.cells)))
    return false;
  const std::optional<Nest> nest = region.statements.size() == 1 ? asNest(region.statements[0]) : std::nullopt;
  const bool isOneSweep = nest && std::ranges::all_of(nest->loops, [&](const NestLoop &loop) {
                            return dependsOn(nest->body.stores[0].bytes, loop.counter);
                          });
  return form.worth == PlainForm::IfSystolic || !isOneSweep;
}

std::optional<PlainPlan> analysePlainForm(PlainForm form, FpMode fp, Precision finest) {
  // The source's order of reads and writes is lost, so no two of its arrays may be one.
  std::set<Expr> arrays;
  forEachBody(form.region.statements, [&](const Body &body, const std::vector<const Loop *> &) {
    for (const Expr read : collect(expressionsOf(body), Op::Load))
      arrays.insert(read[0]);
    for (const Store &store : body.stores)
      arrays.insert(store.array);
  });
  for (const Expr read : arrays)
    for (const Expr stored : arrays)
      form.region.readsAfterWrites.insert({read, stored});
  try {
    Plan plan = analyse(form.region, fp, finest);
    return PlainPlan{std::move(form), std::move(plan)};
  } catch (const Refusal &) {
    return std::nullopt;
  }
}

std::vector<Variant> planSettings(const Region &region, const Plan &written, const std::vector<PlainPlan> &plainPlans,
                                  const std::vector<PlainPlan> &settings, const Scheduler &schedule, bool mayDecline) {
  std::vector<Variant> general, variants;
  std::optional<Refusal> refusal;
  try {
    general = planForms(region, written, plainPlans, schedule, mayDecline);
  } catch (const Refusal &why) {
    refusal = why;
  }
  for (const PlainPlan &setting : settings)
    try {
      std::vector<Variant> own = planForm(setting, region.requests, schedule, mayDecline);
      if (!refusal && !beats(own.front().plan, general.front().plan))
        continue;
      for (Variant &variant : own) {
        variant.isTentative = true;
        qualify(variants.emplace_back(std::move(variant)),
                fmt::format("{}", fmt::join(setting.form.assumptions, " and ")));
      }
    } catch (const Refusal &) { // A clause may suit only some settings.
      continue;
    }
  if (refusal && variants.empty())
    throw std::move(*refusal);
  if (refusal)
    general = planForms(region, written, plainPlans, schedule, true);
  if (!variants.empty() && general.back().qualifier.empty())
    qualify(general.back(), "no earlier plan applies");
  std::ranges::move(general, std::back_inserter(variants));
  return variants;
}

} // namespace systole
