#include "Rim.h"

#include "Lists.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

constexpr int kMaxUnrolledLoads = 64;

class RimKernel {
public:
  RimKernel(Host &host, Routine &kernel, const Fusion &fusion, Boxes &boxes, const PassArguments &arguments)
      : host_(host), kernel_(kernel), writer_(kernel.writer()), fusion_(fusion), rim_(fusion.rim),
        axes_(fusion.graph.axes), hostBoxes_(boxes), arguments_(arguments) {
    onPatches_.arrays = host.plan.arrays;
    for (const Buffer &buffer : rim_.buffers) {
      const Expr patch = patches_[buffer.array] = fresh(Op::Temporary, Type::Pointer, buffer.array->name);
      onPatches_.arrays[patch].type = buffer.type;
    }
  }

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
    loadBuffers();

    if (const Repeat *loop = arguments_.loop) {
      const std::string step = writer_.name("step");
      writer_.paragraph();
      writer_.add(For{Declare{"int", step, "0"}, infix(step, "<", rim.dot("steps")), prefix("++", step), 1,
                      writer_.nested([&] { runStep(*loop, step); })});
    } else {
      runUpdates("0");
    }
    storeBuffers();
    kernel_.finishKernel(fusion_.sites[0], fmt::format("maxPatchThreads(/*fields=*/{})", rim_.buffers.size()),
                         {"The cells near a border, by the loops' own statements. Each block runs them on a patch of "
                          "the fields."});
  }

private:
  void importAll() {
    std::vector<Expr> roots, own = axes_;
    for (const Update &update : rim_.updates)
      std::ranges::copy(expressionsOf(update.body), std::back_inserter(roots));
    for (const Buffer &buffer : rim_.buffers)
      roots.insert(roots.end(), {buffer.array, buffer.strides[kMarch], buffer.strides[kMiddle]});
    if (arguments_.loop)
      own.push_back(arguments_.loop->loop.counter);
    for (const auto &[update, list] : arguments_.lists) {
      std::ranges::copy(entryAxesOf(update->list.value()), std::back_inserter(own));
      std::ranges::copy(boundsOfDescending(update->list.value().loops), std::back_inserter(roots));
    }
    noteBatch(fusion_, roots, own);
    kernel_.importFromHost(roots, own);

    const auto importBox = [&](const Sides &sides, const std::string &wish) {
      if (const Code argument = hostBoxes_(sides, wish); !boxes_.contains(sides))
        boxes_[sides] = kernel_.addParameter(fmt::format("Cells<{}>", axes_.size()), argument.text, argument);
    };
    for (const Update &update : rim_.updates)
      update.list ? importList(update, *update.list) : importBox(update.domain, nameOfCells(update));
    for (const Buffer &buffer : rim_.buffers) {
      const std::string &name = buffer.array->name;

      for (const Sides &sides : buffer.stored)
        importBox(sides, name + "_cells");
      if (buffer.isLoaded && buffer.overwritten)
        importBox(*buffer.overwritten, name + "_cells");
      if (buffer.isLoaded)
        spans_[buffer.array] =
            kernel_.addParameter("Span", name + "_span", host_.arrays.at(buffer.array).dot("span")());
      if (arguments_.targets.contains(buffer.array))
        targets_[buffer.array] = kernel_.addParameter(fmt::format("{} *", cudaNameOf(buffer.type)), name + "_target",
                                                      arguments_.targets.at(buffer.array));
    }
    enterGrid(writer_, host_.plan, fusion_, targets_);
    for (const Buffer &buffer : rim_.buffers)
      arrays_[buffer.array] = *writer_.find(buffer.array);
    if (arguments_.loop)
      firstStep_ = kernel_.addParameter("Index", "first_step", arguments_.firstStep);
    if (arguments_.reducer)
      tally_ = arguments_.reducer->passTo(kernel_, "ofRim");
  }

  void importList(const Update &update, const List &list) {
    const std::string name = update.observes ? "receivers" : "sources";
    const std::vector<Expr> counters = entryAxesOf(list);
    lists_[&update] = {
        kernel_.addParameter(fmt::format("const List<{}>", axes_.size()), name, arguments_.lists.at(&update)),
        kernel_.addParameter(fmt::format("Cells<{}>", std::max<size_t>(counters.size(), 1)), "all_" + name,
                             cellsOf(host_.evaluate, counters))};
  }

  Code patchOf(Expr array) const { return *writer_.find(patches_.at(array)); }

  Code stridesOf(const Buffer &buffer) { return systole::stridesOf(writer_, host_.plan, buffer, axes_.size()); }

  void wait(const char *reason) {
    writer_.add(Comment{reason});
    writer_.add(Perform{Code("__syncthreads")()});
  }

  void loadBuffers() {
    for (const Buffer &buffer : rim_.buffers)
      writer_.bind(patches_.at(buffer.array),
                   writer_.declare({fmt::format("{} *", cudaNameOf(buffer.type)), buffer.array->name + "_patch",
                                    patch_.dot(instance("allocate", buffer.type).text)()}));
    for (const Buffer &buffer : rim_.buffers) {
      if (!buffer.isLoaded)
        continue;
      std::vector<Code> arguments = {patchOf(buffer.array), arrays_.at(buffer.array), stridesOf(buffer),
                                     spans_.at(buffer.array)};
      if (buffer.overwritten)
        arguments.push_back(labelled("overwritten", boxes_.at(*buffer.overwritten)));
      writer_.add(Perform{patch_.dot("load").with(arguments)});
    }
    if (spans_.empty())
      return;
    writer_.add(Perform{Code("receiveRows<1>")()});
    wait("Each thread has loaded some of the patch for the others.");
  }

  void runStep(const Repeat &repeat, const Code &step) {
    const Expr counter = repeat.loop.counter;
    writer_.bind(counter, writer_.let(variableTypeOf(counter.type()), counter->name,
                                      infix(firstStep_, repeat.loop.descending ? "-" : "+", step)));
    const Code totals = arguments_.reducer ? writer_.declare({arguments_.reducer->type(), "totals"}) : Code();
    writer_.bind(Evaluator::totals(), totals);
    runUpdates(step);
    if (arguments_.reducer)
      writer_.add(Perform{tally_.dot("add")(step, totals)});
    for (const Ring &ring : repeat.rings) {
      std::vector<Code> patches;
      for (const Expr role : ring.roles)
        if (arrays_.contains(role))
          patches.push_back(patchOf(role));
      if (!patches.empty())
        writer_.add(Perform{Code("rotateBuffers").with(patches)});
    }
  }

  Code visitorOf(const Update &update, const Code &step) const {
    if (update.list)
      return patch_.dot(update.observes ? "eachReceiver" : "eachSource")(lists_.at(&update).first,
                                                                         *writer_.find(arguments_.loop->loop.counter));
    std::vector<Code> arguments = {boxes_.at(update.domain)};
    if (!update.observes)
      arguments.push_back(step);
    if (!update.later.isPoint())
      arguments.push_back(codeOf(update.later, axes_.size()));
    return patch_.dot(update.observes ? "eachOwn" : "each").with(arguments);
  }

  void runUpdates(const Code &step) {
    for (const Update &update : rim_.updates) {
      if (update.waits)
        wait("The next statement needs the results so far, or overwrites what they have read.");
      writer_.paragraph();

      Visit visit = {visitorOf(update, step), {}, {}};
      visit.body = writer_.nested([&] { runCell(update, visit.parameters); });
      Instruction instruction = std::move(visit);
      instruction.site = update.body.stores.empty() ? Site{} : update.body.stores[0].site;
      writer_.add(std::move(instruction));
    }
    wait("What follows reads other threads' cells.");
  }

  void runCell(const Update &update, std::vector<Parameter> &parameters) {
    const Expr here = fresh(Op::Param, Type::I32, "here");
    writer_.bind(here, parameters.emplace_back("int", writer_.name("here")).name);
    std::vector<Expr> pitches;
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      if (const Expr counter = axes_[axis]; !update.list)
        writer_.bind(counter,
                     parameters.emplace_back(variableTypeOf(counter.type()), writer_.name(counter->name)).name);
      writer_.bind(pitches.emplace_back(fresh(Op::Param, Type::I32, "pitch")), patch_.dot("pitch")[number(axis)]);
    }
    if (update.list)
      kernel_.bindEntry(update.list->loops, lists_.at(&update).second,
                        parameters.emplace_back("Index", writer_.name("number")).name);
    const auto bytesAt = [&](Expr tap, Type type) {
      Expr element = here;
      for (size_t axis = axes_.size(); axis-- > 0;) {
        const Expr offset = convert(Type::I32, tap[axis]);
        element = asInteger(offset).value_or(0) < 0 ? element - pitches[axis] * unary(Op::Neg, offset)
                                                    : element + pitches[axis] * offset;
      }
      return toIndex(element) * index(bytesOf(type));
    };
    Rewriter toPatch([&](Expr e) {
      return e.is(Op::Load) && e[1].is(Op::Tap) ? rebuild(e, {patches_.at(e[0]), bytesAt(e[1], e.type()), e[2]}) : e;
    });
    Body body = update.body;
    rewriteAll(body, std::ref(toPatch));
    for (Store &store : body.stores) {
      if (update.observes)
        continue;
      store.array = patches_.at(store.array);
      store.bytes = bytesAt(store.bytes, store.value.type());
    }
    Dialect compact;
    compact.unrollsOuterFolds = workOf(expressionsOf(body), onPatches_).directLoads <= kMaxUnrolledLoads;
    Evaluator evaluate(writer_, onPatches_, expressionsOf(body), compact);
    evaluate.accumulate(body.terms);
    evaluate.store(body.stores);
  }

  void storeBuffers() {
    writer_.paragraph();
    for (const Buffer &buffer : rim_.buffers)
      for (const Sides &sides : buffer.stored)
        writer_.add(Perform{patch_.dot("store")(patchOf(buffer.array),
                                                (targets_.contains(buffer.array) ? targets_ : arrays_).at(buffer.array),
                                                stridesOf(buffer), boxes_.at(sides))});
  }

  Host &host_;
  Routine &kernel_;
  Writer &writer_;
  const Fusion &fusion_;
  const Rim &rim_;
  const std::vector<Expr> &axes_;
  Boxes &hostBoxes_;
  const PassArguments &arguments_;
  Substitution patches_; // an array for each buffer
  Plan onPatches_;       // which has those too
  Code patch_, firstStep_, tally_;
  std::map<Sides, Code> boxes_;
  std::map<const Update *, std::pair<Code, Code>> lists_; // each with the box of its entries
  std::map<Expr, Code> arrays_, spans_, targets_;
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

std::string rimTypeOf(const Fusion &fusion) {
  unsigned wraps = 0;
  for (const Axis axis : kAxes)
    wraps |= fusion.rim.wraps.at(axis) ? 1U << axis : 0;
  std::vector<Code> parameters = {number(std::ssize(fusion.graph.axes))};
  if (wraps != 0 || !fusion.patchesAreShared)
    parameters.push_back(labelled("Wraps", fmt::format("{:#b}", wraps)));
  if (!fusion.patchesAreShared)
    parameters.push_back(labelled("IsShared", "false"));
  return instanceOf("Rim", parameters);
}

Code rimShapeOf(const Fusion &fusion) {
  const Rim &rim = fusion.rim;
  const size_t axes = fusion.graph.axes.size();
  return braces({labelled("cellBytes", rim.cellBytes()), labelled("fields", std::ssize(rim.buffers)),
                 labelled("step", codeOf(rim.step, axes)), labelled("walls", codeOf(rim.walls, axes))});
}

void buildRim(Host &host, Routine &kernel, const Fusion &fusion, Boxes &boxes, const PassArguments &arguments) {
  RimKernel(host, kernel, fusion, boxes, arguments).build();
}

} // namespace systole
