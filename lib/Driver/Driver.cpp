// Takes each region of a file through the pipeline, as its clauses, the flags and the tuning file ask.
#include "systole/Driver/Driver.h"

#include "HostLoops.h"
#include "Modules.h"
#include "Pipeline.h"
#include "Settings.h"
#include "TunedConfigurations.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/Kernel/Emit.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace systole {
namespace {

class Translator {
public:
  Translator(const Options &options, Translation &translation)
      : options_(options), translation_(translation), dump_(options.dumps), tuned_(options.tuned) {}

  Launcher run(Region region, const RegionKey &key, const std::optional<LoopContext> &loop) {
    Requests &requests = region.requests;
    requests.fp = requests.fp ? requests.fp : options_.requests.fp;
    requests.mapping = requests.mapping ? requests.mapping : options_.requests.mapping;
    requests.cells = requests.cells ? requests.cells : options_.requests.cells;
    requests.steps = requests.steps ? requests.steps : options_.requests.steps;
    requests.layouts.insert(requests.layouts.end(), options_.requests.layouts.begin(), options_.requests.layouts.end());
    if (options_.listsCandidates)
      return writeModules(region, key, options_, translation_);

    const Analysed analysed = analyseRegion(region, dump_);
    const TuningEntry *entry = tuned_.find(key);
    const auto tuned = entry ? planAsTuned(analysed, requests, entry->pick->setting) : std::nullopt;
    auto variants = loop ? planInLoop(region, analysed, *loop, tuned ? &entry->pick->setting : nullptr) : std::nullopt;
    if (const auto &steps = requests.steps; !variants && loop && steps && steps->clause && steps->value > 1 && !tuned)
      variants = planOrBlame(analysed, requests);
    if (!variants)
      variants = tuned ? *tuned : plan(analysed, requests, {});
    tuned_.noteRegion(key, region.site);
    if (entry && !tuned)
      warnings_.push_back({region.site, "the tuning file's pick does not go with this region's clauses, so it is "
                                        "ignored; run systole-tune again"});

    warnOfLaunchesByRow(variants->front().plan.commands);
    Lowered lowered = lowerRegion(*variants, dump_);
    if (tuned)
      lowered.program.launcher.comment.push_back("Tuned for " + entry->gpu + ": " +
                                                 toString(freePartOf(entry->pick->setting, requests, options_.tuning)));
    translation_.report.addRegion(*variants, lowered.program);
    if (loop && !whyNotMerged_.empty())
      translation_.report.addHostNotes(fmt::format("  host     line {}: the steps of the loop are not merged: {}\n",
                                                   loop->site.line, std::exchange(whyNotMerged_, {})));
    translation_.programs.push_back(std::move(lowered.program));
    return {symbolOf(translation_.programs.back()), lowered.arguments, variants->back().plan.fp};
  }

  std::vector<Note> warnings() const {
    std::vector<Note> all = tuned_.warnings();
    all.insert(all.end(), warnings_.begin(), warnings_.end());
    return all;
  }

  void finish(const std::string &path) {
    if (!options_.listsCandidates)
      translation_.kernels = printPrograms(translation_.programs, path, options_.mapsLines, dump_);
    translation_.dumps = dump_.text();
  }

private:
  void warnOfLaunchesByRow(const std::vector<Command> &commands) {
    for (const Command &command : commands) {
      const auto *repeat = std::get_if<Repeat>(&command);
      if (!repeat || repeat->fusion)
        continue;
      const Expr counter = repeat->loop.counter;
      bool isByRow = !tripsOf(counter);
      forEachLaunch(repeat->commands, [&](const Launch &launch) { isByRow &= launch.threadAxes.size() <= 1; });
      bool moves = false;
      forEachLaunch(repeat->commands, [&](const Launch &launch) {
        moves |= !launch.threadAxes.empty() && std::ranges::any_of(launch.nest.body.stores, [&](const Store &store) {
          return std::ranges::any_of(withoutWrapping(store.bytes).terms(),
                                     [&](const auto &term) { return std::ranges::count(term.first, counter) > 0; });
        });
      });
      if (isByRow && moves)
        warnings_.push_back(
            {repeat->loop.site,
             fmt::format("each value of '{}' takes a launch for one row, since the rows depend on each other; "
                         "write the results to a second array, or loop over many independent grids",
                         counter->name)});
      warnOfLaunchesByRow(repeat->commands);
    }
  }

  std::vector<Variant> plan(const Analysed &analysed, Requests requests, const Setting &setting) {
    Tuning tuning = options_.tuning;
    apply(setting, requests, tuning);
    return scheduleRegion(analysed, options_.target, requests, tuning, dump_);
  }

  /// For one step of a loop on the host, whose steps were asked to merge. A loop inside it may still honour that.
  std::vector<Variant> planOrBlame(const Analysed &analysed, const Requests &requests) {
    try {
      return plan(analysed, requests, {});
    } catch (Refusal &refusal) {
      const std::vector<Command> &commands = analysed.versions.back().plan.commands;
      if (requests.steps && refusal.site.token == requests.steps->clause.token &&
          std::ranges::none_of(commands,
                               [](const Command &command) { return std::holds_alternative<Repeat>(command); }))
        refusal.reason = "steps() cannot be honoured: " + whyNotMerged_;
      throw;
    }
  }

  /// A tuned configuration must not make an error of a clause that was added after it.
  std::optional<std::vector<Variant>> planAsTuned(const Analysed &analysed, const Requests &requests,
                                                  const Setting &setting) {
    const Dumper before = dump_;
    try {
      return plan(analysed, requests, setting);
    } catch (const Refusal &) {
      dump_ = before;
      return std::nullopt;
    }
  }

  /// Notes why not, if the steps of the loop around the region do not merge.
  std::optional<std::vector<Variant>> planInLoop(const Region &region, const Analysed &single, const LoopContext &loop,
                                                 const Setting *pick) {
    const Dumper before = dump_;
    const auto schedule = [&](const Analysed &steps, const Requests &requests, bool asTuned) {
      return plan(steps, requests, asTuned ? *pick : Setting{});
    };
    auto planned = planSteps(region, single, loop, pick != nullptr, schedule, dump_);
    if (auto *variants = std::get_if<std::vector<Variant>>(&planned))
      return std::move(*variants);
    dump_ = before;
    whyNotMerged_ = std::get<std::string>(planned);
    return std::nullopt;
  }

  const Options &options_;
  Translation &translation_;
  Dumper dump_;
  TunedConfigurations tuned_;
  std::vector<Note> warnings_;
  std::string whyNotMerged_;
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
