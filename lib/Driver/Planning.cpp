#include "Planning.h"

#include "LayoutChoice.h"
#include "systole/Analysis/Analysis.h"
#include "systole/Analysis/Contractions.h"
#include "systole/IR/Build.h"
#include "systole/Transform/Passes.h"

#include <fmt/format.h>

namespace systole {
namespace {

void dumpStages(const Plan &plan, const Dumper &dump) {
  forEachLaunch(plan.steps, [&](const Launch &launch) {
    if (launch.dataflow)
      dump(Dump::Dataflow,
           [&] { return fmt::format("dataflow, line {}\n{}", launch.nest.site().line, toString(*launch.dataflow)); });
  });
  forEachFusion(plan.steps, [&](const Fusion &fusion) {
    dump(Dump::Dataflow, [&] {
      return fmt::format("chain, line {}\n{}", fusion.chain.sites[0].line, toString(fusion.chain.dataflow));
    });
  });
  dump(Dump::Plan, [&] { return toString(plan); });
}

std::vector<Variant> variantsOf(Region region, const Tuning &tuning, const Dumper &dump, bool isLastResort) {
  const FpMode fp = region.requests.fp.value_or(FpMode::Contract);
  unrollIrregularFolds(region);
  placeRounding(region, fp);
  dump(Dump::Transformed, [&] { return toString(region); });

  const Scheduler scheduler = [&](Plan &plan, bool mayDecline) {
    findContractions(plan, region.requests);
    schedule(plan, region.requests, tuning, mayDecline);
  };
  std::vector<Variant> variants = planLayouts(region, analyse(region, fp), scheduler, isLastResort);
  for (const Variant &variant : variants)
    dumpStages(variant.plan, dump);
  return variants;
}

void narrow(Variant &variant, Expr when, const std::string &qualifier) {
  variant.when = both(variant.when, when);
  variant.qualifier += (variant.qualifier.empty() ? "" : " and ") + qualifier;
}

} // namespace

std::vector<Variant> planVariants(Region region, const Tuning &tuning, const Dumper &dump) {
  findRings(region);
  region.statements = openLoneFolds(region.statements);
  hoistSizes(region);
  splitFlatLoops(region);
  countPitchesInElements(region);

  std::vector<Variant> variants;
  if (const auto &mapping = region.requests.mapping; !mapping || mapping->value != Mapping::Parallel)
    for (const Specialisation &special : specialiseWindows(region))
      for (Variant &variant : variantsOf(special.region, tuning, dump, false)) {
        for (const Expr size : special.sizes)
          narrow(variant, equal(size, integer(size.type(), special.size)),
                 fmt::format("{} is {}", size->name, special.size));
        variants.push_back(std::move(variant));
      }
  const bool isLastResort = !variants.empty();
  for (Variant &variant : variantsOf(std::move(region), tuning, dump, isLastResort)) {
    if (isLastResort)
      narrow(variant, boolean(true), "the window has any other size");
    variants.push_back(std::move(variant));
  }
  return variants;
}

} // namespace systole
