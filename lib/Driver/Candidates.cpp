#include "Candidates.h"

#include "Pipeline.h"
#include "Settings.h"

#include <algorithm>
#include <utility>

namespace systole {
namespace {

using Settings = std::vector<Setting>;

constexpr size_t kWantedCandidates = 200, kMaxShapes = 12, kOtherStructuresShapes = 2;
constexpr int kMaxCutsTried = 6;
constexpr double kTypicalIterations = 100;
/// In times the cost of the model's own. A worse geometry is left out, and a worse structure gets one candidate.
constexpr double kWorstGeometry = 1.6, kWorstStructure = 2;

Setting operator+(const Setting &base, Setting changes) {
  changes.insert(base.begin(), base.end());
  return changes;
}

Settings operator*(const Settings &a, const Settings &b) {
  Settings product;
  for (const Setting &first : a)
    for (const Setting &second : b)
      product.push_back(first + second);
  return product;
}

Settings each(const char *name, std::initializer_list<int> values) {
  Settings settings;
  for (const int value : values)
    settings.push_back({{name, value}});
  return settings;
}

/// The kernel that takes most of a plan's time, among those that have numbers to set.
struct MainKernel {
  enum Kind : std::uint8_t { None, Sweep, Pipeline, Passes, Scan, Wavefront };
  Kind kind = None;
  Setting numbers = {};
  size_t axes = 0;
  bool canSkip = false, spills = false;
  double cost = -1;
};

MainKernel kernelOf(MainKernel::Kind kind, const StageGraph &graph, const Schedule &schedule, double cost) {
  const size_t axes = graph.axes.size();
  const bool isSweep = kind == MainKernel::Sweep,
             canSkip = isSweep && std::ranges::any_of(schedule.partials, &Partial::isMoving);
  Setting numbers = {{"mapping", isSweep ? kSystolicMapping : kFusedMapping}, {"cells", schedule.cells}};
  const auto add = [&](bool applies, const char *name, int value) {
    if (applies)
      numbers[name] = value;
  };
  add(kind == MainKernel::Passes, "steps", schedule.steps);
  add(axes > kMiddle, "middle", schedule.middleRows);
  add(axes > kMiddle || isSweep || graph.isSideBySide(), "warps", schedule.warps);
  add(axes > kMarch, "rows", schedule.tileRows);
  add(axes > kMarch, "ahead", schedule.lookAhead);
  add(axes > kMarch, "early", schedule.loadsEarly);
  add(axes > kMarch && !isSweep, "queue", schedule.queue);
  add(axes > kMarch, "unroll", schedule.unroll);
  add(canSkip, "skip", schedule.skipsIdle);
  // The estimate is rough, so what is a little over the limit still gets its trial.
  const bool spills = schedule.registers > 1.15 * std::min(255, 2048 / schedule.warps);
  return {kind, numbers, axes, canSkip, spills, cost};
}

MainKernel kernelOf(const Launch &launch, double weight) {
  if (const auto *scan = launch.as<Scan>())
    return {.kind = MainKernel::Scan, .numbers = {{"cells", scan->cells}}, .cost = 0};
  if (const auto *front = launch.as<Wavefront>())
    return {.kind = MainKernel::Wavefront, .numbers = {{"rows", front->chunk}, {"queue", front->ahead}}, .cost = 0};
  if (const auto *systolic = launch.as<Systolic>(); systolic && !launch.converts)
    return kernelOf(MainKernel::Sweep, systolic->graph, systolic->schedule, weight * launch.cost);
  return {};
}

MainKernel mainKernelOf(const std::vector<Command> &commands, double weight = 1) {
  const auto fused = [](MainKernel::Kind kind, const Fusion &fusion, double times) {
    return kernelOf(kind, fusion.graph, fusion.schedule, times * fusion.cost);
  };
  MainKernel main;
  for (const Command &command : commands) {
    const auto *pipeline = std::get_if<Pipeline>(&command);
    const auto *repeat = std::get_if<Repeat>(&command);
    const MainKernel kernel = pipeline         ? fused(MainKernel::Pipeline, pipeline->fusion, weight)
                              : !repeat        ? kernelOf(std::get<Launch>(command), weight)
                              : repeat->fusion ? fused(MainKernel::Passes, *repeat->fusion, kTypicalIterations)
                                               : mainKernelOf(repeat->commands, kTypicalIterations);
    if (std::pair(kernel.axes, kernel.cost) > std::pair(main.axes, main.cost)) // A border has few cells.
      main = kernel;
  }
  return main;
}

Settings geometriesOf(const MainKernel &kernel) {
  if (kernel.kind == MainKernel::Wavefront)
    return {{}};
  Settings cells = each("cells", {1, 2, 4, 8, 16, 32});
  if (kernel.axes <= kMiddle)
    return cells;
  if (kernel.kind == MainKernel::Sweep)
    return each("cells", {1, 2, 4, 8}) * each("middle", {1, 2, 4});
  return each("cells", {2, 4}) * each("middle", {1, 2, 3, 4, 6, 8}) * each("warps", {8, 12, 16});
}

/// Tile rows are the launcher's alone, so more of them cost nothing to compile.
Settings heightsOf(const MainKernel &kernel) {
  if (kernel.kind == MainKernel::Wavefront)
    return each("rows", {8, 16, 32});
  if (kernel.axes <= kMarch)
    return {{}};
  const int rows = kernel.numbers.at("rows");
  if (kernel.kind == MainKernel::Passes || rows >= 128)
    return each("rows", {rows / 4, rows / 2, rows, rows * 2});
  return each("rows", {std::max(rows / 2, 1), rows, rows * 2, rows * 4});
}

Settings detailsOf(const MainKernel &kernel) {
  if (kernel.kind == MainKernel::Wavefront)
    return each("queue", {1, 2, 4, 8});
  if (kernel.axes <= kMarch)
    return kernel.kind == MainKernel::Sweep ? each("warps", {2, 4, 8}) : Settings{{}};
  if (kernel.kind == MainKernel::Sweep) {
    Settings details = each("early", {0, 1}) * each("ahead", {0, 4}) * each("unroll", {1, 2}) *
                       (kernel.canSkip ? each("skip", {0, 1}) : Settings{{}});
    std::ranges::copy(each("warps", {2, 4, 8}), std::back_inserter(details));
    return details;
  }
  const auto fetch = [](int early, int ahead, int queue) {
    return Setting{{"early", early}, {"ahead", ahead}, {"queue", queue}};
  };
  const Settings fetching =
      kernel.kind == MainKernel::Pipeline
          ? Settings{fetch(0, 0, 0), fetch(1, 0, 0), fetch(1, 1, 0), fetch(1, 3, 0), fetch(1, 0, 3)}
          : Settings{fetch(1, 3, 0), fetch(1, 0, 3), fetch(1, 0, kernel.axes > kMiddle ? 2 : 7)};
  return fetching * each("unroll", {1, 2});
}

struct Planned {
  Setting setting;
  std::vector<Variant> variants;
  MainKernel kernel;
  double cost = 0;

  std::vector<Arrangement> arrangements() const {
    std::vector<Arrangement> all;
    std::ranges::transform(variants.front().plan.conversions, std::back_inserter(all), &Conversion::arrangement);
    return all;
  }
};

class Lister {
public:
  Lister(const Region &region, const Target &target, const Tuning &flags, const CandidateSink &sink)
      : region_(region), target_(target), flags_(flags), sink_(sink), analysed_(analyseRegion(region, noDumps_)),
        default_(plan({})) {}

  Setting run() {
    offer(default_);
    std::set<std::tuple<Setting, double, std::vector<Arrangement>>> seen;
    bool isFirst = true;
    for (const Setting &structure : structures())
      if (const std::optional<Planned> &base = tryPlan(structure);
          base && seen.emplace(base->kernel.numbers, base->cost, base->arrangements()).second) {
        if (base->kernel.kind == MainKernel::None || (!isFirst && base->cost > kWorstStructure * default_.cost))
          offer(*base);
        else
          expand(*base, std::exchange(isFirst, false));
      }
    return default_.kernel.numbers;
  }

private:
  Planned plan(const Setting &setting) {
    Requests requests = region_.requests;
    Tuning tuning = flags_;
    apply(setting, requests, tuning);
    Planned planned = {freePartOf(setting, region_.requests, flags_),
                       scheduleRegion(analysed_, target_, requests, tuning, noDumps_),
                       {}};
    planned.kernel = mainKernelOf(planned.variants.front().plan.commands);
    const PlanCost cost = costOf(planned.variants.front().plan);
    planned.cost = cost.once + kTypicalIterations * cost.perIteration;
    return planned;
  }

  /// Under clauses and flags, many settings come to the same.
  const std::optional<Planned> &tryPlan(const Setting &setting) {
    const auto [entry, isNew] = plans_.try_emplace(freePartOf(setting, region_.requests, flags_));
    try {
      if (isNew)
        entry->second = plan(setting);
    } catch (const Refusal &) {
      entry->second.reset();
    }
    return entry->second;
  }

  void offer(const Planned &planned) {
    if (offered_.insert(planned.setting).second)
      sink_(planned.setting, planned.cost > 0 && default_.cost > 0 ? planned.cost / default_.cost : 1,
            planned.variants);
  }

  Settings structures() const {
    const std::vector<Command> &commands = default_.variants.front().plan.commands;
    int nests = 0;
    bool hasGraph = false, isPlain = true;
    forEachLaunch(commands, [&](const Launch &launch) {
      nests += !launch.converts;
      hasGraph |= launch.graph() != nullptr;
      isPlain &= launch.is<Parallel, Systolic>();
    });
    const bool repeats =
        std::ranges::any_of(commands, [](const Command &s) { return std::holds_alternative<Repeat>(s); });
    const Setting fused = {{"mapping", kFusedMapping}}, single = repeats ? Setting{{"steps", 1}} : Setting{};

    Settings all = {{}};
    if (hasGraph && default_.kernel.kind == MainKernel::None)
      all.push_back({{"mapping", kSystolicMapping}});
    if (hasGraph && isPlain)
      all.push_back({{"mapping", kParallelMapping}});
    for (size_t layout = 0; layout < kArrangements.size(); ++layout)
      all.push_back({{"layout", layout}});
    if (repeats)
      all.push_back(single);
    if (repeats && default_.kernel.kind != MainKernel::Passes)
      all.push_back(fused + Setting{{"steps", 2}});
    if (nests < 2)
      return all;
    const int places = std::min(nests - 1, kLastCut), stride = (places + kMaxCutsTried - 1) / kMaxCutsTried;
    all.insert(all.end(), {fused + single, single + Setting{{"cuts", (1 << places) - 1}}});
    for (int place = stride - 1; place < places; place += stride)
      all.push_back(fused + single + Setting{{"cuts", 1 << place}});
    return all;
  }

  /// Null unless it still has a kernel of the same kind, which fits in the registers.
  std::optional<Planned> variationOf(const Planned &base, const Setting &changes) {
    const std::optional<Planned> &planned = tryPlan(base.setting + changes);
    return planned && planned->kernel.kind == base.kernel.kind && !planned->kernel.spills ? planned : std::nullopt;
  }

  /// The model's favourites first, with the depths around each one's own.
  std::vector<Planned> shapesOf(const Planned &base, size_t count) {
    const Setting &numbers = base.kernel.numbers;
    const Setting mapping = numbers.contains("mapping") ? Setting{*numbers.find("mapping")} : Setting{};
    std::vector<Planned> geometries = {base};
    for (const Setting &geometry : geometriesOf(base.kernel))
      if (std::optional<Planned> planned = variationOf(base, mapping + geometry);
          planned && planned->cost <= kWorstGeometry * base.cost)
        geometries.push_back(std::move(*planned));
    std::ranges::sort(geometries.begin() + 1, geometries.end(), {},
                      [](const Planned &planned) { return std::tie(planned.cost, planned.setting); });

    std::vector<Planned> shapes;
    const auto add = [&](const std::optional<Planned> &shape) {
      const auto isSame = [&](const Planned &other) { return other.kernel.numbers == shape->kernel.numbers; };
      if (shape && shapes.size() < count && std::ranges::none_of(shapes, isSame))
        shapes.push_back(*shape);
    };
    for (const Planned &geometry : geometries) {
      add(geometry);
      if (geometry.kernel.kind != MainKernel::Passes || shapes.size() == count)
        continue;
      const int steps = geometry.kernel.numbers.at("steps"), apart = std::max(steps / 5, 1);
      for (const int depth : {steps + 1, steps - apart, steps + apart, steps - 2 * apart})
        if (depth > 1 && depth <= kMaxSteps)
          add(variationOf(geometry, geometry.kernel.numbers + Setting{{"steps", depth}}));
    }
    return shapes;
  }

  void expand(const Planned &base, bool inFull) {
    const size_t perShape = heightsOf(base.kernel).size() * detailsOf(base.kernel).size();
    const size_t count =
        inFull ? std::min((kWantedCandidates + perShape - 1) / perShape, kMaxShapes) : kOtherStructuresShapes;
    for (const Planned &shape : shapesOf(base, count))
      for (const Setting &detail : (inFull ? detailsOf(shape.kernel) : Settings{{}}) * heightsOf(shape.kernel))
        if (const std::optional<Planned> candidate = variationOf(shape, shape.kernel.numbers + detail))
          offer(*candidate);
  }

  const Region &region_;
  const Target &target_;
  const Tuning &flags_;
  const CandidateSink &sink_;
  Dumper noDumps_;
  const Analysed analysed_;
  const Planned default_;
  std::map<Setting, std::optional<Planned>> plans_;
  std::set<Setting> offered_;
};

} // namespace

Setting listCandidates(const Region &region, const Target &target, const Tuning &flags, const CandidateSink &sink) {
  return Lister(region, target, flags, sink).run();
}

} // namespace systole
