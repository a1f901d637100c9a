#include "Planning.h"

#include "LayoutChoice.h"
#include "systole/Analysis/Analysis.h"
#include "systole/Analysis/Contraction/Contractions.h"
#include "systole/IR/Build.h"
#include "systole/Transform/Passes.h"

#include <fmt/format.h>

namespace systole {
namespace {

void dumpStages(const Plan &plan, const Dumper &dump) {
  forEachLaunch(plan.commands, [&](const Launch &launch) {
    if (const Dataflow *dataflow = launch.dataflow())
      dump(Dump::Dataflow,
           [&] { return fmt::format("dataflow, line {}\n{}", launch.nest.site().line, toString(*dataflow)); });
  });
  forEachFusion(plan.commands, [&](const Fusion &fusion) {
    dump(Dump::Dataflow, [&] {
      return fmt::format("chain, line {}\n{}", fusion.chain.sites[0].line, toString(fusion.chain.dataflow));
    });
  });
  dump(Dump::Plan, [&] { return toString(plan); });
}

void narrow(Variant &variant, Expr when, const std::string &qualifier) {
  variant.when = both(variant.when, when);
  variant.qualifier += (variant.qualifier.empty() ? "" : " and ") + qualifier;
}

} // namespace

Planner::Planner(Region region, const Target &target, Dumper dump) : target_(target), dump_(std::move(dump)) {
  findRotatingBuffers(region);
  region.statements = openLoneFolds(region.statements);
  hoistSizes(region);
  splitFlatLoops(region);
  countPitchesInElements(region);
  for (Specialisation &special : specialiseWindows(region))
    specials_.push_back({std::move(special)});
  general_.source.region = std::move(region);
}

std::vector<Variant> Planner::variantsOf(Version &version, const Requests &requests, const Tuning &tuning,
                                         bool isLastResort) {
  Region &region = version.source.region;
  region.requests = requests;
  if (!version.analysed) {
    const FpMode fp = requests.fp.value_or(FpMode::Contract);
    unrollIrregularFolds(region);
    placeRounding(region, fp);
    dump_(Dump::Transformed, [&] { return toString(region); });
    version.analysed = analyse(region, fp, precision_);
    precision_ = version.analysed->precision;
  }
  const Scheduler scheduler = [&](Plan &plan, bool mayDecline) {
    findContractions(plan, requests);
    schedule(plan, target_, requests, tuning, mayDecline);
  };
  std::vector<Variant> variants = planLayouts(region, *version.analysed, scheduler, isLastResort);
  for (const Variant &variant : variants)
    dumpStages(variant.plan, dump_);
  return variants;
}

std::vector<Variant> Planner::variants(const Requests &requests, const Tuning &tuning) {
  std::vector<Variant> variants;
  if (!requests.mapping || requests.mapping->value != Mapping::Parallel)
    for (Version &version : specials_)
      for (Variant &variant : variantsOf(version, requests, tuning, false)) {
        const Specialisation &special = version.source;
        for (const Expr size : special.sizes)
          narrow(variant, equal(size, integer(size.type(), special.size)),
                 fmt::format("{} is {}", size->name, special.size));
        variants.push_back(std::move(variant));
      }
  const bool isLastResort = !variants.empty();
  for (Variant &variant : variantsOf(general_, requests, tuning, isLastResort)) {
    if (isLastResort)
      narrow(variant, boolean(true), "the window has any other size");
    variants.push_back(std::move(variant));
  }
  return variants;
}

} // namespace systole
