#include "Planning.h"

#include "systole/Analysis/Analysis.h"
#include "systole/Analysis/Contractions.h"
#include "systole/IR/Build.h"
#include "systole/Transform/Passes.h"

#include <fmt/format.h>

namespace systole {
namespace {

Plan planOf(Region region, const Tuning &tuning, const Dumper &dump, bool isLastResort) {
  const FpMode fp = region.requests.fp.value_or(FpMode::Contract);
  unrollIrregularFolds(region);
  placeRounding(region, fp);
  dump(Dump::Transformed, [&] { return toString(region); });

  Plan plan = analyse(region, fp);
  findContractions(plan, region.requests);
  forEachLaunch(plan.steps, [&](const Launch &launch) {
    if (launch.dataflow)
      dump(Dump::Dataflow,
           [&] { return fmt::format("dataflow, line {}\n{}", launch.nest.site().line, toString(*launch.dataflow)); });
  });
  schedule(plan, region.requests, tuning, isLastResort);
  forEachFusion(plan.steps, [&](const Fusion &fusion) {
    dump(Dump::Dataflow, [&] {
      return fmt::format("chain, line {}\n{}", fusion.chain.sites[0].line, toString(fusion.chain.dataflow));
    });
  });
  dump(Dump::Plan, [&] { return toString(plan); });
  return plan;
}

Variant variantFor(Specialisation special, const Tuning &tuning, const Dumper &dump) {
  Variant variant = {boolean(true), {}, planOf(std::move(special.region), tuning, dump, false)};
  for (const Expr size : special.sizes) {
    variant.when = both(variant.when, equal(size, integer(size.type(), special.size)));
    variant.qualifier += fmt::format("{}{} is {}", variant.qualifier.empty() ? "" : " and ", size->name, special.size);
  }
  return variant;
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
    for (Specialisation &special : specialiseWindows(region))
      variants.push_back(variantFor(std::move(special), tuning, dump));
  const bool isLastResort = !variants.empty();
  variants.push_back({boolean(true), isLastResort ? "the window has any other size" : "",
                      planOf(std::move(region), tuning, dump, isLastResort)});
  return variants;
}

} // namespace systole
