// A fused kernel, whose march is compiled for each place that a tile can have, and the launcher's passes with it.
#include "March.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>

namespace systole {
namespace {

/// A tile away from the edges makes its direct loads untested, even in the rows in which it only warms up.
int marginOf(const Fusion &fusion) {
  const Dataflow &flow = fusion.chain.dataflow;
  const bool loadsByRow =
      flow.axes.size() > kMarch && std::ranges::any_of(collect(expressionsOf(flow), Op::Load), [&](Expr load) {
        return std::ranges::count(load->variables, flow.axes[kMarch]) > 0;
      });
  return loadsByRow ? fusion.schedule.warmUp : fusion.chain.reach(kMarch);
}

class FusedKernel {
public:
  FusedKernel(Host &host, const Fusion &fusion, const Repeat *loop)
      : host_(host), fusion_(fusion), flow_(fusion.chain.dataflow), loop_(loop),
        kernel_(host, loop ? "_steps" : "_fused"), tiling_(host.writer.name("tiling")),
        tilingType_(fmt::format("const Overlapping<{}>", flow_.axes.size())) {
    for (const Sides &domain : fusion.chain.domains)
      domains_.push_back(host.writer.let("auto", "domain", cellsOf(host.evaluate, domain)));
    interior_ = host.writer.let("auto", "interior", cellsOf(host.evaluate, flow_.interior));
    for (const Input &input : flow_.inputs)
      for (const Expr array :
           input.keeps ? rotationOf(input.array, loop) : std::vector<Expr>(input.value ? 0 : 1, input.array))
        read_.insert(array);
  }

  const std::set<Expr> &read() const { return read_; }
  const Routine &routine() const { return kernel_; }
  const Code &interior() const { return interior_; }
  Code tiling() const { return tiling_; }

  /// `targets` are the launcher's pointers for the outputs of a time loop. A pipeline writes to the arrays themselves.
  void build(const std::map<size_t, Code> &targets, const Code &firstStep) {
    std::vector<Expr> roots = expressionsOf(flow_), own = flow_.axes;
    std::ranges::copy(read_, std::back_inserter(roots));
    for (const Input &input : flow_.inputs)
      roots.insert(roots.end(), input.strides.begin(), input.strides.end());
    for (const Output &output : loop_ ? std::vector<Output>{} : flow_.outputs)
      roots.push_back(output.array);
    if (loop_)
      own.push_back(loop_->loop.counter), kernel_.addTemplateParameter("int kSteps");

    const Code tiling = kernel_.addParameter(tilingType_, "tiling", tiling_);
    kernel_.importFromHost(roots, own);
    Writer &writer = kernel_.writer();
    const std::string tileType = fmt::format("OverlappedTile<{}>", flow_.axes.size());
    std::vector<Code> search = {writer.declare({tileType, "tile"})};

    Routine march(host_, "_march");
    PassArguments arguments;
    arguments.tile = march.addParameter("const " + tileType + " &", "tile", search[0]);
    march.importFrom(writer, roots, own);
    const auto forward = [&](const std::string &type, const std::string &wish, const Code &argument) {
      const Code inKernel = kernel_.addParameter(type, wish, argument);
      return std::pair(inKernel, march.addParameter(type, wish, inKernel));
    };
    for (const Expr array : read_)
      arguments.spans[array] = forward("Span", array->name + "_span", host_.arrays.at(array).dot("span")()).second;
    for (size_t i = 0; i < flow_.outputs.size(); ++i) {
      const Output &output = flow_.outputs[i];
      arguments.targets.push_back(targets.contains(i) ? forward(fmt::format("{} *", cudaNameOf(output.type)),
                                                                output.array->name + "_target", targets.at(i))
                                                            .second
                                  : loop_             ? Code()
                                                      : *march.writer().find(output.array));
    }
    for (size_t i = 0; i < domains_.size(); ++i) {
      const auto [inKernel, inMarch] = forward(fmt::format("Cells<{}>", flow_.axes.size()), "written", domains_[i]);
      arguments.domains.push_back(inMarch);
      if (std::ranges::count(fusion_.chain.avoided, i) > 0)
        search.push_back(inKernel);
    }
    if (loop_)
      arguments.firstStep = forward("Index", "first_step", firstStep).second, march.addTemplateParameter("int kSteps");
    march.addTemplateParameter("Place kPlace");
    lowerPass(march.writer(), host_.plan, fusion_, loop_, arguments);
    march.finishFunction(describe(fusion_, host_.plan));

    writer.add(onlyIf(prefix("!", tiling.dot("findTile").with(search)), Leave{"return"}));
    const std::string start = loop_ ? "<kSteps, " : "<";
    Instruction choice = march.call(start + "Place::Anywhere>");
    const auto prefer = [&](const std::string &place) {
      choice = If{infix(search[0].dot("place"), "==", place), {march.call(start + place + ">")}, {choice}};
    };
    if (fusion_.chain.hasSideTiles)
      prefer("Place::Side");
    prefer("Place::Inner");
    writer.add(choice);
    kernel_.finishKernel(fusion_.chain.sites[0], launchBoundsOf(fusion_.schedule, fusion_.schedule.warps == 1), {});
  }

  Declare declareTiling(const Code &kernel, const Code &steps) const {
    const Schedule &schedule = fusion_.schedule;
    const std::array<Reach, 3> cone = fusion_.chain.cone();
    std::vector<Code> shape;
    for (const int value :
         {schedule.cells, schedule.middleRows, schedule.warps, schedule.tileRows,
          overlapOf(fusion_.chain, schedule).queueBytes, -cone[kLane].min, cone[kLane].max, -cone[kMiddle].min,
          cone[kMiddle].max, marginOf(fusion_), schedule.warmUp, overlapOf(fusion_.chain, schedule).sharedBytesPerStep})
      shape.push_back(number(value));
    std::set<size_t> stored;
    std::optional<Code> cells, origin;
    for (const Output &output : flow_.outputs)
      for (const size_t domain : output.domains) {
        origin = origin.value_or(host_.arrays.at(output.array).dot(instance("device", output.type).text)());
        if (stored.insert(domain).second)
          cells = cells ? Code("hull")(*cells, domains_[domain]) : domains_[domain];
      }
    const Code computed = std::accumulate(domains_.begin() + 1, domains_.end(), domains_[0],
                                          [](const Code &a, const Code &b) { return Code("hull")(a, b); });
    return {tilingType_,
            tiling_,
            {},
            {},
            {kernel, braces(shape, "PassShape"), steps, cells.value(), computed, interior_, origin.value()}};
  }

  Perform launch(const Code &kernel) const {
    return kernel_.launch(Mapping::Systolic, kernel, tiling().dot("grid"), tiling().dot("block"));
  }

private:
  Host &host_;
  const Fusion &fusion_;
  const Dataflow &flow_;
  const Repeat *loop_;
  Routine kernel_;
  std::string tiling_, tilingType_;
  std::vector<Code> domains_;
  Code interior_;
  std::set<Expr> read_;
};

/// Where a pass of `steps` steps must write an output.
Code targetOf(const Host &host, const Repeat &repeat, const Dataflow &dataflow, const Output &output,
              const std::vector<Code> &rings, const Code &steps) {
  const std::string method = instance("replace", output.type).text;
  for (size_t i = 0; i < rings.size(); ++i) {
    const std::vector<Expr> &roles = repeat.rings[i].roles;
    const auto place = std::ranges::find(roles, output.array) - roles.begin();
    if (place == std::ssize(roles))
      continue;
    unsigned loaded = 0;
    for (size_t role = 0; role < roles.size(); ++role)
      if (std::ranges::any_of(dataflow.inputs,
                              [&](const Input &input) { return input.array == roles[role] && !input.value; }))
        loaded |= 1U << role;
    return rings[i].dot(method)(number(place), steps, fmt::format("{:#b}", loaded));
  }
  return host.arrays.at(output.array).dot(method)("true");
}

void lowerPassLoops(Host &host, const Repeat &repeat, const Fusion &fusion, const std::vector<Code> &rings,
                    const Code &done, const Code &max) {
  Writer &writer = host.writer;
  const Dataflow &dataflow = fusion.chain.dataflow;
  FusedKernel fused(host, fusion, &repeat);
  const std::string steps = writer.name("depth"), kernel = writer.name("kernel");
  std::map<size_t, Code> targets;
  for (size_t i = 0; i < dataflow.outputs.size(); ++i)
    if (!dataflow.outputs[i].domains.empty())
      targets[i] = targetOf(host, repeat, dataflow, dataflow.outputs[i], rings, steps);

  // Finding the targets moves the arrays, so where they were is noted first.
  Block pass;
  const std::map<Expr, Code> arrays = host.arrays;
  for (const Expr array : fused.read()) {
    const std::string view = writer.name(array->name + "_before");
    pass.emplace_back(Declare{"const View", view, arrays.at(array).dot("view")()});
    host.arrays[array] = view;
  }
  const Expr counter = repeat.loop.counter;
  fused.build(targets, repeat.loop.descending ? infix(host.evaluate(counter[1] - index(1)), "-", done)
                                              : infix(host.evaluate(counter[0]), "+", done));
  host.arrays = arrays;
  pass.emplace_back(fused.launch(kernel));
  for (const Code &ring : rings)
    pass.emplace_back(Perform{ring.dot("turn")(steps)});
  pass.emplace_back(Assign{done, infix(done, "+", steps)});

  std::optional<Code> choice;
  std::vector<Code> depths;
  for (const int depth : fusion.depths | std::views::reverse) {
    const Code instance = fused.routine().kernel(std::to_string(depth));
    choice = choice ? conditional(infix(steps, "==", number(depth)), instance, *choice) : instance;
    depths.insert(depths.begin(), number(depth));
  }
  const Code next = Code("nextDepth")(infix(max, "-", done), braces(depths),
                                      fusion.depthIsSet ? "INT64_MAX" : fused.interior().dot("count")());
  pass.insert(pass.begin(), {Declare{"const auto", kernel, choice}, fused.declareTiling(kernel, steps),
                             onlyIf(prefix("!", fused.tiling().dot("fits")()), Leave{"break"})});
  writer.add(For{Declare{"int", steps, next}, infix(steps, ">", "0"), infix(steps, "=", next), kUnrollAsUsual,
                 std::move(pass)});
  writer.add(Perform{host.call.dot("settle")()});
}

} // namespace

Code mayRewrite(const Host &host, const Chain &chain) {
  Code all = "true";
  for (const Expr array : chain.rewritten)
    all = conjunction(all, host.arrays.at(array).dot("isPrivate")());
  return all;
}

void lowerPipeline(Host &host, const Fusion &fusion) {
  FusedKernel fused(host, fusion, nullptr);
  fused.build({}, {});
  const Code kernel = host.writer.let("auto", "kernel", fused.routine().kernel());
  host.writer.add(fused.declareTiling(kernel, "1"));
  host.writer.add(fused.launch(kernel));
}

void lowerPasses(Host &host, const Repeat &repeat, const Fusion &fusion, const std::vector<Code> &rings,
                 const Code &done) {
  // A pass stores to each array of a ring where any stage does, so each must have had every role.
  const Expr trips = collectTerms(repeat.loop.counter[1] - repeat.loop.counter[0]);
  Expr applies = fusion.chain.applies;
  for (const Ring &ring : repeat.rings)
    applies = both(applies, lessEqual(index(std::ssize(ring.roles)), trips));
  const auto passes = [&] {
    lowerPassLoops(host, repeat, fusion, rings, done,
                   host.evaluate(trips - index(fusion.chain.needsLastIteration ? 1 : 0)));
  };
  host.evaluate.when(applies, passes, mayRewrite(host, fusion.chain));
}

} // namespace systole
