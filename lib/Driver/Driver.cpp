// The pipeline, from a region to its kernels.
#include "systole/Driver/Driver.h"

#include "Planning.h"
#include "systole/Emit/Emit.h"
#include "systole/Lower/Lower.h"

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
    requests.layouts.insert(requests.layouts.end(), options_.requests.layouts.begin(), options_.requests.layouts.end());
    const std::vector<Variant> variants =
        planVariants(std::move(region), options_.tuning,
                     [&](Dump stage, const std::function<std::string()> &text) { dump(stage, text); });

    Lowered lowered = lower(variants);
    translation_.report.addRegion(variants, lowered.program);
    programs_.push_back(std::move(lowered.program));
    return {symbolOf(programs_.back()), lowered.arguments, variants.back().plan.fp};
  }

  void finish(const std::string &path) {
    translation_.kernels = formatCuda(emit(programs_, path, options_.mapsLines));
    dump(Dump::Kernel, [&] { return translation_.kernels; });
  }

private:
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
      [&](const std::string &text) { translation.report.addHostNotes(text); });
  if (!host)
    return std::nullopt;
  translation.host = *host;
  translator.finish(source.path);
  return translation;
}

} // namespace systole
