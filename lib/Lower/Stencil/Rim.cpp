#include "Rim.h"

#include "PatchKernel.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

constexpr int kMaxUnrolledLoads = 64;

class RimKernel final : PatchKernel {
public:
  RimKernel(Host &host, Routine &kernel, const Fusion &fusion, Boxes &boxes, const PassArguments &arguments)
      : PatchKernel(host, kernel, fusion, boxes, arguments) {}

  void build() {
    const Code rim = kernel_.addParameter("const __grid_constant__ " + rimTypeOf(fusion_), "rim", arguments_.shares);
    importAll();
    std::vector<Code> memory;
    if (!fusion_.patchesAreShared)
      memory.push_back(
          kernel_.addParameter("unsigned char *", "workspace", arguments_.workspace.dot("device<unsigned char>")()));
    if (!lists_.empty()) {
      const Code lowest =
          arguments_.loop->loop.descending ? plus(infix(firstStep_, "-", rim.dot("steps")), 1) : firstStep_;
      writer_.add(onlyIf(prefix("!", rim.dot("hasPatch")(lowest)), Leave{"return"}));
      memory.insert(memory.begin(), lowest);
    }
    patch_ = writer_.declare({"auto", "patch", rim.dot(lists_.empty() ? "patch" : "patchFrom").with(memory)});
    for (const Buffer &buffer : rim_.buffers)
      writer_.bind(patches_.at(buffer.array),
                   writer_.declare({fmt::format("{} *", cudaNameOf(buffer.type)), buffer.array->name + "_patch",
                                    patch_.dot(instance("allocate", buffer.type).text)()}));
    loadBuffers();
    arguments_.loop ? runSteps(rim.dot("steps"), 1) : runUpdates("0");
    writer_.paragraph();
    storeBuffers();
    if (runsBesideMarch(fusion_))
      writer_.add(Perform{Code("outlastLastKernel")()});
    // Left to itself, ptxas spills a kernel with many fields to fit more blocks than shared memory has room for.
    constexpr size_t kManyFields = 8;
    kernel_.finishKernel(fusion_.sites[0],
                         fmt::format("maxPatchThreads(/*fields=*/{}){}", rim_.buffers.size(),
                                     rim_.buffers.size() > kManyFields ? ", 1" : ""),
                         {"The cells near a border, by the loops' own statements. Each block runs them on a patch of "
                          "the fields."});
  }

private:
  Code importBox(const Code &box) override {
    return kernel_.addParameter(fmt::format("Cells<{}>", axes_.size()), box.text, box);
  }

  Visit visitOf(const Update &update, const Code &step) override {
    Visit visit = {update.list ? patch_.dot(update.observes ? "eachReceiver" : "eachSource")(
                                     lists_.at(&update).first, *writer_.find(arguments_.loop->loop.counter))
                               : visitorOf(update, "each", boxes_.at(update.domain), step),
                   {},
                   {}};
    visit.body = writer_.nested([&] {
      const Body body = enterCell(update, visit.parameters, [&](Expr read) { return patches_.at(read[0]); });
      Dialect compact;
      compact.branchesInFolds = false;
      compact.unrollsOuterFolds = workOf(expressionsOf(body), onPatches_).directLoads <= kMaxUnrolledLoads;
      evaluate(body, compact);
    });
    return visit;
  }
};

} // namespace

Code Boxes::operator()(const Sides &sides, std::string_view wish) {
  if (!known_.contains(sides))
    known_[sides] = host_.writer.let("auto", wish, cellsOf(host_.evaluate, sides));
  return known_.at(sides);
}

Code codeOf(const Cone &cone, size_t axes) {
  if (cone.isPoint())
    return braces({});
  std::vector<Code> before, after;
  for (size_t axis = 0; axis < axes; ++axis) {
    before.push_back(number(-cone.at(axis).min));
    after.push_back(number(cone.at(axis).max));
  }
  return braces({labelled("before", braces(before)), labelled("after", braces(after))});
}

Code stridesOf(Writer &writer, const Plan &plan, const Stream &field, size_t axes) {
  std::vector<Code> strides;
  strides.reserve(axes);
  for (size_t axis = 0; axis < axes; ++axis)
    strides.push_back(Evaluator(writer, plan, {})(field.strides.at(axis)));
  return labelled("strides", braces(strides));
}

void noteBatch(const Fusion &fusion, std::vector<Expr> &roots, std::vector<Expr> &counters) {
  if (!fusion.batch)
    return;
  counters.push_back(fusion.batch->counter);
  roots.push_back(fusion.batch->counter[0]);
  std::ranges::copy(fusion.batch->strides | std::views::values, std::back_inserter(roots));
}

void enterGrid(Writer &writer, const Plan &plan, const Fusion &fusion, std::map<Expr, Code> &targets) {
  if (!fusion.batch)
    return;
  const Expr counter = fusion.batch->counter;
  Evaluator evaluate(writer, plan, {});
  writer.bind(counter, writer.let(variableTypeOf(counter.type()), counter->name,
                                  infix(evaluate(counter[0]), "+", Code("Index")(Code("blockIdx").dot("y")))));
  for (const auto &[array, stride] : fusion.batch->strides) {
    const auto moved = [&](const Code &pointer) {
      return writer.let("auto", pointer.text + "_grid", infix(pointer, "+", evaluate(toIndex(counter) * stride)));
    };
    if (const Code *pointer = writer.find(array))
      writer.bind(array, moved(Code(*pointer)));
    if (targets.contains(array))
      targets[array] = moved(targets[array]);
  }
}

std::string nameOfCells(const Update &update) {
  return (update.body.stores.empty() ? "reduced" : update.body.stores[0].array->name) + "_cells";
}

std::string wrapsOf(const Rim &rim) {
  unsigned wraps = 0;
  for (const Axis axis : kAxes)
    wraps |= rim.wraps.at(axis) ? 1U << axis : 0;
  return wraps == 0 ? "0" : fmt::format("{:#b}", wraps);
}

Code gridsOf(Host &host, const Batch &batch) {
  return labelled("grids", host.evaluate(collectTerms(batch.counter[1] - batch.counter[0])));
}

bool runsBesideMarch(const Fusion &fusion) {
  return fusion.graph.hasRim && !fusion.rim.readsOutputs && !fusion.graph.hasFringes() && fusion.graph.terms.empty() &&
         fusion.patchesAreShared &&
         std::ranges::none_of(fusion.rim.updates, [](const Update &update) { return update.list.has_value(); });
}

std::string rimTypeOf(const Fusion &fusion) {
  std::vector<Code> parameters = {number(std::ssize(fusion.graph.axes))};
  if (wrapsOf(fusion.rim) != "0" || !fusion.patchesAreShared)
    parameters.push_back(labelled("Wraps", wrapsOf(fusion.rim)));
  if (!fusion.patchesAreShared)
    parameters.push_back(labelled("IsShared", "false"));
  return instanceOf("Rim", parameters);
}

Code rimShapeOf(const Fusion &fusion) {
  const Rim &rim = fusion.rim;
  const size_t axes = fusion.graph.axes.size();
  std::vector<Code> members = {labelled("cellBytes", rim.cellBytes()), labelled("fields", std::ssize(rim.buffers)),
                               labelled("step", codeOf(rim.step, axes)), labelled("walls", codeOf(rim.walls, axes))};
  const auto isReadInPlace = [&](const Stage &stage) {
    return !stage.value && std::ranges::count(rim.buffers, stage.array, &Buffer::array) == 0;
  };
  if (!fusion.graph.repeats && std::ranges::any_of(fusion.graph.stages, isReadInPlace))
    members.push_back(labelled("readsArrays", "true"));
  return braces(members);
}

void buildRim(Host &host, Routine &kernel, const Fusion &fusion, Boxes &boxes, const PassArguments &arguments) {
  RimKernel(host, kernel, fusion, boxes, arguments).build();
}

} // namespace systole
