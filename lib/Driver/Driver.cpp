// The pipeline, from a region to its kernels.
#include "systole/Driver/Driver.h"

#include "systole/Analysis/Analysis.h"
#include "systole/Analysis/Contractions.h"
#include "systole/Emit/Emit.h"
#include "systole/Lower/Lower.h"
#include "systole/Transform/Passes.h"

#include <fmt/format.h>
#include <llvm/Support/Path.h>

namespace systole {
namespace {

class Translator {
public:
  Translator(const Options &options, Translation &translation) : options_(options), translation_(translation) {}

  Launcher run(Region region) {
    verify(region);
    dump(Dump::Region, [&] { return toString(region); });
    Requests &requests = region.requests;
    requests.fp = requests.fp ? requests.fp : options_.requests.fp;
    requests.mapping = requests.mapping ? requests.mapping : options_.requests.mapping;
    requests.cells = requests.cells ? requests.cells : options_.requests.cells;
    requests.steps = requests.steps ? requests.steps : options_.requests.steps;
    findRings(region);
    region.statements = openLoneFolds(region.statements);
    hoistSizes(region);
    splitFlatLoops(region);
    countPitchesInElements(region);

    std::vector<Variant> variants;
    if (!requests.mapping || requests.mapping->value != Mapping::Parallel)
      for (Specialisation &special : specialiseWindows(region))
        variants.push_back({special.sizes, special.size, plan(std::move(special.region), false)});
    variants.push_back({{}, 0, plan(region, !variants.empty())});
    for (const Variant &variant : variants)
      translation_.explanation += explain(variant.plan, qualifierOf(variant, variants.size()));

    Lowered lowered = lower(variants);
    programs_.push_back(std::move(lowered.program));
    return {symbolOf(programs_.back()), lowered.arguments, variants.back().plan.fp};
  }

  void finish(const std::string &path) {
    translation_.kernels = formatCuda(emit(programs_, llvm::sys::path::filename(path).str()));
    dump(Dump::Kernel, [&] { return translation_.kernels; });
  }

private:
  Plan plan(Region region, bool isLastResort) {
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
    schedule(plan, region.requests, options_.tuning, isLastResort);
    forEachFusion(plan.steps, [&](const Fusion &fusion) {
      dump(Dump::Dataflow, [&] {
        return fmt::format("chain, line {}\n{}", fusion.chain.sites[0].line, toString(fusion.chain.dataflow));
      });
    });
    dump(Dump::Plan, [&] { return toString(plan); });
    return plan;
  }

  static std::string qualifierOf(const Variant &variant, size_t variants) {
    std::string text = variants > 1 && variant.sizes.empty() ? "the window has any other size" : "";
    for (const Expr size : variant.sizes)
      text += fmt::format("{}{} is {}", text.empty() ? "" : " and ", size->name, variant.size);
    return text;
  }

  void dump(Dump stage, const std::function<std::string()> &text) {
    if (options_.dumps.contains(stage))
      translation_.dumps += text();
  }

  const Options &options_;
  Translation &translation_;
  std::vector<Program> programs_;
};

} // namespace

std::optional<Translation> translate(const SourceFile &source, const Options &options) {
  Translation translation;
  Translator translator(options, translation);
  const std::optional<HostFile> host = runFrontend(
      source, [&](Region region) { return translator.run(std::move(region)); },
      [&](const std::string &text) { translation.explanation += text; });
  if (!host)
    return std::nullopt;
  translation.host = *host;
  translator.finish(source.path);
  return translation;
}

} // namespace systole
