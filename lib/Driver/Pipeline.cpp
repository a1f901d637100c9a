// Every pass, in order, each with its --dump. See test/compiler/passes.c for what each one changes.
#include "Pipeline.h"

#include "systole/Analysis/Analysis.h"
#include "systole/Analysis/Contraction/Contractions.h"
#include "systole/Analysis/Marks.h"
#include "systole/Analysis/RowTables.h"
#include "systole/Frontend/Frontend.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/Kernel/Emit.h"
#include "systole/Kernel/Passes.h"
#include "systole/Schedule/Alternatives.h"
#include "systole/Schedule/ShareLaunches.h"
#include "systole/Schedule/SideBySide.h"
#include "systole/Schedule/StartCarries.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

/// One thread for each cell gains nothing from fixed offsets, or from knowing a window's size.
bool mayMarch(const Requests &requests) { return !requests.mapping || requests.mapping->value != Mapping::Parallel; }

/// Without a march, the taps that pad a window are only waste.
bool marches(const Plan &plan) {
  bool found = false;
  forEachLaunch(plan.commands, [&](const Launch &launch) { found |= launch.mapping() == Mapping::Systolic; });
  return found;
}

void narrow(Variant &variant, Expr when, const std::string &qualifier) {
  variant.when = both(variant.when, when);
  variant.qualifier += (variant.qualifier.empty() ? "" : " and ") + qualifier;
}

void forEachFunction(Program &program, const std::function<void(Function &)> &pass) {
  std::ranges::for_each(program.functions, pass);
  pass(program.launcher);
}

void forEachBody(Program &program, void (*pass)(Block &)) {
  forEachFunction(program, [&](Function &function) { pass(function.body); });
}

std::set<Expr> arraysSurveyedBetweenNests(const Plan &plan) {
  std::set<Expr> arrays;
  forEachLaunch(plan.commands, [&](const Launch &launch) {
    if (mayForgoSurvey(launch, plan))
      arrays.insert(launch.inspected.begin(), launch.inspected.end());
  });
  return arrays;
}

std::vector<PlainPlan> plainPlansOf(const PlainForm &start, const std::set<Expr> &surveyed, FpMode fp,
                                    Precision precision, Dumper &dump) {
  std::vector<PlainPlan> plans;
  for (PlainForm &form : guessStrides(start)) {
    guessWholeRows(form);
    unmaskWraps(form);
    const bool hasMasks = maskColours(form);
    splitFlatRecords(form);
    separatePhases(form);
    // With a counter or a sign fewer, isl may manage what it could not before.
    const Precision finest = unrollShortLoops(form) || hasMasks ? Precision::Full : precision;
    splitPlanes(form);
    jamCopies(form);
    pullWrappedStores(form);
    findAssumedRings(form);
    forwardRowBuffers(form);
    expandRowBuffers(form);
    inlineIntoCoarser(form);
    tabulateScalars(form);
    forgoSurveys(form, surveyed);
    if (!mayPay(form))
      continue;
    dump(Dump::PlainForm, form.region);

    if (std::optional<PlainPlan> plain = analysePlainForm(std::move(form), fp, finest))
      plans.push_back(std::move(*plain));
  }
  return plans;
}

/// The region for the values that its options, small arguments and tables are likely to have.
std::vector<PlainForm> settingsOf(const Region &region) {
  PlainForm general = {region};
  guessTables(general);
  std::vector<PlainForm> settings = guessSmallValues(general);
  std::ranges::move(unswitch(general), std::back_inserter(settings));
  if (general.worth != PlainForm::Nothing)
    settings.push_back(std::move(general));
  return settings;
}

/// A region that is refused as it was written may still have a plain form.
Analysed::Version analyseVersion(Specialisation version, FpMode fp, Precision precision, Dumper &dump) {
  std::optional<Plan> plan;
  try {
    plan = analyse(version.region, fp, precision);
  } catch (const Refusal &) {
    std::vector<PlainPlan> plainPlans = plainPlansOf({version.region}, {}, fp, precision, dump);
    if (plainPlans.empty())
      throw;
    PlainPlan last = std::move(plainPlans.back());
    plainPlans.pop_back();
    version.region = std::move(last.form.region);
    return {std::move(version), std::move(last.plan), std::move(plainPlans)};
  }
  dump(Dump::Analysis, *plan);

  const std::set<Expr> surveyed = arraysSurveyedBetweenNests(*plan);
  std::vector<PlainPlan> plainPlans = plainPlansOf({version.region}, surveyed, fp, plan->precision, dump), settings;
  for (const PlainForm &setting : settingsOf(version.region)) {
    std::set<Expr> stillSurveyed = surveyed;
    std::erase_if(stillSurveyed, [&](Expr array) { return !dataDecidesReads(expressionsOf(setting.region), array); });
    std::ranges::move(plainPlansOf(setting, stillSurveyed, fp, Precision::Full, dump), std::back_inserter(settings));
  }
  return {std::move(version), std::move(*plan), std::move(plainPlans), std::move(settings)};
}

} // namespace

Analysed analyseRegion(Region region, Dumper &dump, const std::optional<HostLoop> &hostLoop) {
  verify(region);
  dump(Dump::Region, region);

  findRotatingBuffers(region);
  dump(Dump::RotatingBuffers, region);

  region.statements = openLoneFolds(region.statements);
  dump(Dump::OpenFolds, region);

  region.statements = numberAppends(region.statements);
  dump(Dump::Appends, region);

  hoistSizes(region);
  dump(Dump::HoistSizes, region);

  splitFlatLoops(region);
  dump(Dump::SplitFlatLoops, region);

  countPitchesInElements(region);
  dump(Dump::Pitches, region);

  gatherScatters(region);
  dump(Dump::Gathers, region);

  std::vector<Specialisation> versions = specialiseWindows(region);
  if (!mayMarch(region.requests))
    versions.clear();
  versions.push_back({boolean(true), {}, std::move(region)});

  Analysed analysed;
  analysed.rowTables = planRowTables(versions.back().region);
  Precision precision = Precision::Full;
  for (Specialisation &version : versions) {
    dump(Dump::Windows, version.region);

    unrollIrregularFolds(version.region, version.isPadded);
    dump(Dump::UnrollFolds, version.region);

    if (mayMarch(version.region.requests))
      splitChosenReads(version.region);
    dump(Dump::ChosenReads, version.region);

    const FpMode fp = version.region.requests.fp.value_or(FpMode::Contract);
    placeRounding(version.region, fp);
    dump(Dump::Transformed, version.region);

    Analysed::Version &added = analysed.versions.emplace_back(analyseVersion(std::move(version), fp, precision, dump));
    added.plan.hostLoop = hostLoop;
    for (auto *plans : {&added.plainPlans, &added.settings})
      for (PlainPlan &plain : *plans)
        plain.plan.hostLoop = hostLoop;
    precision = added.plan.precision; // What was too dear for one version is for all.
  }

  if (std::ranges::any_of(analysed.versions, [](const auto &version) {
        const auto lacksMarks = [](const PlainPlan &plain) { return plain.plan.hasUnmarkedStores; };
        return version.plan.hasUnmarkedStores || std::ranges::any_of(version.plainPlans, lacksMarks) ||
               std::ranges::any_of(version.settings, lacksMarks);
      })) {
    const Analysed::Version &general = analysed.versions.back();
    analysed.withMarks = analyseWithMarks(general.source.region, general.plan);
    analysed.withMarks->hostLoop = hostLoop;
    dump(Dump::Analysis, *analysed.withMarks);
  }
  return analysed;
}

std::vector<Variant> scheduleRegion(const Analysed &analysed, const Target &target, const Requests &requests,
                                    const Tuning &tuning, Dumper &dump) {
  // Layouts are compared by the cost of their schedules, so these passes run for each one that is tried.
  const Scheduler scheduleLayout = [&](Plan &plan, bool mayDecline) {
    findContractions(plan, requests);
    dump(Dump::Contractions, plan);

    schedule(plan, target, requests, tuning, mayDecline);
    dump(Dump::Schedule, plan);

    startCarries(plan);
    dump(Dump::StartCarries, plan);

    shareLaunches(plan, requests);
    dump(Dump::ShareLaunches, plan);

    placeSideBySide(plan);
    dump(Dump::SideBySide, plan);

    offerAlternatives(plan, requests, tuning);
    dump(Dump::Alternatives, plan);
  };

  std::vector<Variant> variants;
  for (const auto &[source, plan, plainPlans, settings] : analysed.versions) {
    const bool isGeneral = source.qualifier.empty(), isLastResort = isGeneral && !variants.empty();
    if (!isGeneral && !mayMarch(requests))
      continue;
    Region region = source.region;
    region.requests = requests;

    for (Variant &variant : planSettings(region, plan, plainPlans, settings, scheduleLayout, isLastResort)) {
      dump(Dump::Dataflow, variant.plan);
      dump(Dump::Plan, variant.plan);

      if (source.isPadded && !marches(variant.plan))
        continue;
      if (!isGeneral)
        narrow(variant, source.when, source.qualifier);
      if (isLastResort)
        narrow(variant, boolean(true), "the window has any other size");
      variants.push_back(std::move(variant));
    }
  }

  if (analysed.withMarks) {
    Plan plan = *analysed.withMarks;
    try {
      scheduleLayout(plan, true);
    } catch (const Refusal &) { // With a second store, a nest may no longer be the product that a clause asks for.
      plan = *analysed.withMarks;
      schedule(plan, target, {}, tuning, true);
    }
    dump(Dump::Plan, plan);
    variants.push_back({boolean(true), "a data scope is open", std::move(plan), true});
  }
  for (Variant &variant : variants)
    variant.plan.rowTables = analysed.rowTables;
  return variants;
}

Lowered lowerRegion(const std::vector<Variant> &variants, Dumper &dump) {
  Lowered lowered = lower(variants);
  dump(Dump::Lowered, lowered.program);

  improveProgram(lowered.program, dump);
  return lowered;
}

void improveProgram(Program &program, Dumper &dump) {
  inferTypes(program);
  verifyConvergence(program);

  forEachBody(program, simplify);
  dump(Dump::Simplify, program);

  forEachBody(program, removeUnused);
  dump(Dump::RemoveUnused, program);

  forEachBody(program, cleanUp);
  forEachBody(program, removeUnused); // What only an empty loop or branch tested.
  dump(Dump::CleanUp, program);

  forEachBody(program, spellConstants);
  for (Record &record : program.records)
    spellConstants(record);
  dump(Dump::SpellConstants, program);

  forEachBody(program, dropNeedlessCasts);
  dump(Dump::DropCasts, program);

  forEachFunction(program, [&](Function &function) { nameValues(function, program); });
  dump(Dump::NameValues, program);

  forEachFunction(program, cutChains);
  dump(Dump::CutChains, program);

  markUnreached(program);
}

std::string printPrograms(const std::vector<Program> &programs, const std::string &sourcePath, bool mapsLines,
                          Dumper &dump) {
  std::string text = formatCuda(emit(programs, sourcePath, mapsLines));
  dump(Dump::Kernel, text);
  return text;
}

} // namespace systole
