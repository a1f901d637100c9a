// The pipeline, from a region to its kernels.
#include "systole/Driver/Driver.h"

#include "Modules.h"
#include "Planning.h"
#include "Settings.h"
#include "TunedConfigurations.h"
#include "systole/Kernel/Emit.h"
#include "systole/Lower/Lower.h"

namespace systole {
namespace {

class Translator {
public:
  Translator(const Options &options, Translation &translation)
      : options_(options), translation_(translation), tuned_(options.tuned) {}

  Launcher run(Region region, const RegionKey &key) {
    verify(region);
    dump(Dump::Region, [&] { return toString(region); });
    Requests &requests = region.requests;
    requests.fp = requests.fp ? requests.fp : options_.requests.fp;
    requests.mapping = requests.mapping ? requests.mapping : options_.requests.mapping;
    requests.cells = requests.cells ? requests.cells : options_.requests.cells;
    requests.steps = requests.steps ? requests.steps : options_.requests.steps;
    requests.layouts.insert(requests.layouts.end(), options_.requests.layouts.begin(), options_.requests.layouts.end());
    if (options_.listsCandidates)
      return writeModules(region, key, options_, translation_);

    const TuningEntry *entry = tuned_.find(key);
    std::optional<std::vector<Variant>> tuned = entry ? planAsTuned(region, entry->pick->setting) : std::nullopt;
    const std::vector<Variant> variants = tuned ? std::move(*tuned) : plan(region, {});
    tuned_.noteRegion(key, region.site);
    if (entry && !tuned)
      warnings_.push_back({region.site, "the tuning file's pick does not go with this region's clauses, so it is "
                                        "ignored; run systole-tune again"});

    Lowered lowered = lower(variants);
    if (tuned)
      lowered.program.launcher.comment.push_back("Tuned for " + entry->gpu + ": " +
                                                 toString(freePartOf(entry->pick->setting, requests, options_.tuning)));
    translation_.report.addRegion(variants, lowered.program);
    programs_.push_back(std::move(lowered.program));
    return {symbolOf(programs_.back()), lowered.arguments, variants.back().plan.fp};
  }

  std::vector<Note> warnings() const {
    std::vector<Note> all = tuned_.warnings();
    all.insert(all.end(), warnings_.begin(), warnings_.end());
    return all;
  }

  void finish(const std::string &path) {
    if (options_.listsCandidates)
      return;
    translation_.kernels = formatCuda(emit(programs_, path, options_.mapsLines));
    dump(Dump::Kernel, [&] { return translation_.kernels; });
  }

private:
  std::vector<Variant> plan(Region region, const Setting &setting) {
    Tuning tuning = options_.tuning;
    apply(setting, region.requests, tuning);
    return Planner(region, *options_.target,
                   [&](Dump stage, const std::function<std::string()> &text) { dump(stage, text); })
        .variants(region.requests, tuning);
  }

  /// A pick must not make an error of a clause that was added after it.
  std::optional<std::vector<Variant>> planAsTuned(const Region &region, const Setting &setting) {
    const size_t dumped = translation_.dumps.size();
    try {
      return plan(region, setting);
    } catch (const Refusal &) {
      translation_.dumps.resize(dumped);
      return std::nullopt;
    }
  }

  void dump(Dump stage, const std::function<std::string()> &text) {
    if (options_.dumps.contains(stage))
      translation_.dumps += text();
  }

  const Options &options_;
  Translation &translation_;
  TunedConfigurations tuned_;
  std::vector<Note> warnings_;
  std::vector<Program> programs_;
};

} // namespace

std::optional<Translation> translate(const SourceFile &source, const Options &options) {
  Translation translation;
  Translator translator(options, translation);
  const std::optional<HostFile> host =
      runFrontend(source, {std::bind_front(&Translator::run, &translator),
                           [&](const std::string &text) { translation.report.addHostNotes(text); },
                           [&] { return translator.warnings(); }});
  if (!host)
    return std::nullopt;
  translation.host = *host;
  translator.finish(source.path);
  return translation;
}

} // namespace systole
