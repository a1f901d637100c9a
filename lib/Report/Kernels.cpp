#include "Kernels.h"

#include "Taps.h"
#include "Words.h"
#include "systole/IR/Rewrite.h"
#include "systole/Kernel/Emit.h"
#include "systole/Schedule/Schedule.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

void append(std::vector<Detail> &details, const std::vector<Detail> &more) {
  details.insert(details.end(), more.begin(), more.end());
}

/// The lines above a kernel have their keys in a column of their own.
std::vector<Detail> parted(const std::vector<std::string> &lines) {
  constexpr size_t kKeyColumn = 9;
  std::vector<Detail> details;
  details.reserve(lines.size());
  for (const std::string &line : lines)
    details.push_back({line.substr(0, line.find_last_not_of(' ', kKeyColumn - 1) + 1), line.substr(kKeyColumn)});
  return details;
}

void addAxes(KernelFacts &kernel, const std::string &job, const std::vector<Expr> &counters) {
  for (const Expr counter : counters)
    kernel.axes[job].push_back(counter->name);
}

void addMarch(KernelFacts &kernel, const StageGraph &graph, const Schedule &schedule) {
  static constexpr std::array kJobs = {"lanes", "march", "middle", "batches"};
  for (size_t axis = 0; axis < graph.axes.size(); ++axis)
    addAxes(kernel, kJobs.at(std::min(axis, kJobs.size() - 1)), {graph.axes[axis]});
  addAxes(kernel, "batches", graph.packing.batches);
  kernel.schedule = {{"cells", schedule.cells}, {"steps", schedule.steps}};
  for (const Knob &knob : kKnobs)
    kernel.schedule.emplace_back(knob.name, schedule.*knob.field);
  kernel.schedule.emplace_back("registers", schedule.registers);
}

void addMapping(KernelFacts &kernel, const Launch &launch) {
  if (const auto *product = launch.as<Contraction>()) {
    addAxes(kernel, "rows", product->window.empty() ? product->operands[0].axes : std::vector{product->window[1].cell});
    addAxes(kernel, "columns",
            product->window.empty() ? product->operands[1].axes : std::vector{product->window[0].cell});
    addAxes(kernel, "terms", product->depth), addAxes(kernel, "batches", product->batches);
  } else if (const auto *scan = launch.as<Scan>()) {
    addAxes(kernel, "lanes", Nest{scan->along, {}}.counters()), addAxes(kernel, "batches", scan->lines);
    kernel.schedule = {{"cells", scan->cells}};
  } else if (const auto *front = launch.as<Wavefront>()) {
    addAxes(kernel, "lanes", {front->lines.counter}), addAxes(kernel, "march", {front->cells.counter});
    addAxes(kernel, "batches", front->batches);
    kernel.schedule = {
        {"steps", front->sweeps}, {"skew", front->skew}, {"rows", front->chunk}, {"queue", front->ahead}};
  } else if (const auto *systolic = launch.as<Systolic>()) {
    addMarch(kernel, systolic->graph, systolic->schedule);
  } else {
    for (const NestLoop &loop : launch.nest.loops)
      addAxes(kernel, loop.serial ? "serial" : "threads", {loop.counter});
  }
}

void addSourceLines(KernelFacts &kernel, const Launch &launch) {
  for (const NestLoop &loop : launch.nest.loops)
    kernel.sourceLines.insert(loop.site.line);
  for (const Store &store : launch.nest.body.stores)
    kernel.sourceLines.insert(store.site.line);
  for (const Op op : {Op::Load, Op::Fold})
    for (const Expr e : collect(expressionsOf(launch.nest.body), op))
      kernel.sourceLines.insert(e->site.line);
  kernel.sourceLines.erase(0);
}

/// What the scheduler does not offer for fusion at all; empty if it is not one of those.
std::string kindApart(const Launch &launch) {
  if (launch.reduction)
    return "reduction";
  if (launch.is<Contraction>())
    return "product";
  if (launch.is<Scan, Wavefront>())
    return "recurrence";
  if (launch.is<Scatter>())
    return "scatter";
  return std::ranges::any_of(launch.nest.body.stores, [](const Store &store) { return store.array.is(Op::Temporary); })
             ? "store to a temporary"
             : "";
}

const Launch *edgeOf(const Command &command, bool first) {
  const auto *pipeline = std::get_if<Pipeline>(&command);
  const auto *launch = std::get_if<Launch>(!pipeline ? &command
                                           : first   ? pipeline->commands.data()
                                                     : &pipeline->commands.back());
  return launch && !launch->converts && !launch->nest.loops.empty() ? launch : nullptr;
}

std::string whyApart(const Command &before, const Command &command) {
  const Launch *earlier = edgeOf(before, false), *later = edgeOf(command, true);
  if (!earlier || !later || (later->part && !later->part->isFirst))
    return "";
  if (!later->whyNotFused.empty())
    return later->whyNotFused;
  if (const std::string kind = kindApart(*later); !kind.empty())
    return fmt::format("a {} takes a kernel of its own", kind);
  if (const std::string kind = kindApart(*earlier); !kind.empty())
    return fmt::format("that one's {} takes a kernel of its own", kind);
  return "a kernel with more nests would be slower, or would have more than one may";
}

class KernelLister {
public:
  KernelLister(const Plan &plan, std::span<const Function> &functions) : plan_(plan), functions_(functions) {}

  /// `around` is what the variant and the loops around these steps say of each kernel.
  void list(const std::vector<Command> &commands, KernelFacts around) {
    for (size_t i = 0; i < commands.size(); ++i) {
      around.whyNotFused = i > 0 && around.role == KernelFacts::Main ? whyApart(commands[i - 1], commands[i]) : "";
      if (i > 0 && finishesWith(commands[i - 1], commands[i]))
        kernels.back().details.push_back({"then", "that kernel does the algebra on scalars that follows"});
      else
        std::visit([&](const auto &command) { add(command, around); },
                   static_cast<const Command::variant &>(commands[i]));
    }
  }

  std::vector<KernelFacts> kernels;

private:
  void add(const Launch &launch, KernelFacts kernel) {
    if (launch.converts)
      kernel.role = KernelFacts::Conversion;
    kernel.mapping = nameOf(launch.mapping());
    kernel.lines = {launch.nest.site().line};
    addMapping(kernel, launch), addSourceLines(kernel, launch), followReads(kernel, launch, plan_);
    kernel.prediction = predict(launch, plan_);
    if (launch.part && !launch.part->isFirst)
      kernel.name = kernels.back().name;
    finish(std::move(kernel), parted(describe(launch, plan_)));
  }

  void add(const Pipeline &pipeline, const KernelFacts &around) {
    addFusion(pipeline.fusion, pipeline.commands, around);
    if (!isTrue(pipeline.fusion.applies) || !pipeline.fusion.alternatives.empty())
      list(pipeline.commands, {.role = KernelFacts::Fallback});
  }

  void add(const Repeat &repeat, KernelFacts around) {
    if (repeat.fusion) {
      addFusion(*repeat.fusion, repeat.commands, around);
      return list(repeat.commands, {.role = KernelFacts::Fallback});
    }
    if (!repeat.whyNotMerged.empty()) {
      around.whyNotMerged = repeat.whyNotMerged;
      around.details.push_back(
          {"repeated", fmt::format("once for each {}, with the arrays kept on the device; its steps are not merged: {}",
                                   repeat.loop.counter->name, repeat.whyNotMerged)});
    }
    list(repeat.commands, std::move(around));
  }

  void addFusion(const Fusion &fusion, const std::vector<Command> &commands, KernelFacts kernel) {
    kernel.mapping = nameOf(Mapping::Systolic);
    std::ranges::transform(fusion.sites, std::back_inserter(kernel.lines), &Site::line);
    addMarch(kernel, fusion.graph, fusion.schedule), followReads(kernel, fusion, plan_);
    forEachLaunch(commands, [&](const Launch &launch) { addSourceLines(kernel, launch); });
    kernel.prediction = predict(fusion, plan_);
    std::vector<Detail> details = parted(describe(fusion, plan_));
    if (!isTrue(fusion.applies))
      details.push_back({"applies", "if the sizes and strides at the call allow; otherwise each nest is a launch"});
    finish(std::move(kernel), std::move(details));
  }

  void finish(KernelFacts kernel, std::vector<Detail> details) {
    append(details, kernel.details);
    if (!kernel.whyNotFused.empty() && std::ranges::count(details, "unfused", &Detail::key) == 0)
      details.push_back({"unfused", "from the nest before: " + kernel.whyNotFused});
    append(details, detailsOf(kernel.reads));
    if (kernel.prediction)
      append(details, detailsOf(*kernel.prediction));
    kernel.details = std::move(details);
    takeCode(kernel);
    kernels.push_back(std::move(kernel));
  }

  /// A kernel follows its survey and the functions that it calls. Only its rim, or the kernel that finishes it, comes
  /// later.
  void takeCode(KernelFacts &kernel) {
    for (; !functions_.empty(); functions_ = functions_.subspan(1)) {
      const Function &function = functions_[0];
      const bool finishes = function.isKernel && function.purpose == "finish";
      const bool follows = finishes || function.isAlternative || (function.isKernel && function.purpose == "rim");
      if (!kernel.name.empty() && !follows)
        return;
      kernel.code += emit(function) + "\n";
      if (function.isAlternative && !function.isKernel)
        continue;
      if (function.isAlternative)
        kernel.alternatives.push_back(function.name);
      else if (follows || function.purpose == "survey" || function.purpose == "marks")
        kernel.helpers.push_back(function.name);
      else if (function.isKernel)
        kernel.name = function.name;
    }
  }

  const Plan &plan_;
  std::span<const Function> &functions_;
};

} // namespace

std::vector<KernelFacts> explainKernels(const Plan &plan, const std::string &when,
                                        std::span<const Function> &functions) {
  KernelLister lister(plan, functions);
  lister.list(plan.commands, {.details = when.empty() ? std::vector<Detail>{} : std::vector<Detail>{{"when", when}}});
  return std::move(lister.kernels);
}

} // namespace systole
