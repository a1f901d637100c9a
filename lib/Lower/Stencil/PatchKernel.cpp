#include "PatchKernel.h"

#include "Lists.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {

PatchKernel::PatchKernel(Host &host, Routine &kernel, const Fusion &fusion, Boxes &boxes,
                         const PassArguments &arguments)
    : host_(host), kernel_(kernel), writer_(kernel.writer()), fusion_(fusion), rim_(fusion.rim),
      axes_(fusion.graph.axes), arguments_(arguments), hostBoxes_(boxes) {
  onPatches_.arrays = host.plan.arrays;
  for (const Buffer &buffer : rim_.buffers) {
    const Expr patch = patches_[buffer.array] = fresh(Op::Temporary, Type::Pointer, buffer.array->name);
    onPatches_.arrays[patch].type = buffer.type;
  }
}

void PatchKernel::importAll() {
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
  kernel_.holdLoads(fusion_);
  kernel_.importFromHost(roots, own);

  const auto needBox = [&](const Sides &sides, const std::string &wish) {
    if (const Code argument = hostBoxes_(sides, wish); !boxes_.contains(sides))
      boxes_[sides] = importBox(argument);
  };
  for (const Update &update : rim_.updates)
    update.list ? importList(update, *update.list) : needBox(update.domain, nameOfCells(update));
  for (const Buffer &buffer : rim_.buffers) {
    const std::string &name = buffer.array->name;

    for (const Sides &sides : buffer.stored)
      needBox(sides, name + "_cells");
    if (buffer.isLoaded && buffer.overwritten)
      needBox(*buffer.overwritten, name + "_cells");
    if (buffer.isLoaded)
      spans_[buffer.array] = kernel_.addParameter("Span", name + "_span", host_.arrays.at(buffer.array).dot("span")());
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
    tally_ = arguments_.reducer->passTo(kernel_, arguments_.tally);
}

void PatchKernel::importList(const Update &update, const List &list) {
  const std::string name = update.observes ? "receivers" : "sources";
  const std::vector<Expr> counters = entryAxesOf(list);
  lists_[&update] = {
      kernel_.addParameter(fmt::format("const List<{}>", axes_.size()), name, arguments_.lists.at(&update)),
      kernel_.addParameter(fmt::format("Cells<{}>", std::max<size_t>(counters.size(), 1)), "all_" + name,
                           cellsOf(host_.evaluate, counters))};
}

void PatchKernel::wait(const char *reason) {
  writer_.add(Comment{reason});
  writer_.add(Perform{Code("__syncthreads")()});
}

void PatchKernel::loadBuffers() {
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

void PatchKernel::runSteps(const Code &steps, int unroll) {
  const std::string step = writer_.name("step");
  writer_.paragraph();
  writer_.add(For{Declare{"int", step, "0"}, infix(step, "<", steps), prefix("++", step), unroll,
                  writer_.nested([&] { runStep(*arguments_.loop, step); })});
}

void PatchKernel::runStep(const Repeat &repeat, const Code &step) {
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

Code PatchKernel::visitorOf(const Update &update, std::string method, const Code &cells, const Code &step) const {
  std::vector<Code> arguments = {cells};
  if (!update.observes)
    arguments.push_back(step);
  if (!update.later.isPoint())
    arguments.push_back(codeOf(update.later, axes_.size()));
  return patch_.dot(update.observes ? "eachOwn" : std::move(method)).with(arguments);
}

void PatchKernel::runUpdates(const Code &step) {
  for (const Update &update : rim_.updates) {
    if (update.waits)
      wait("The next statement needs the results so far, or overwrites what they have read.");
    writer_.paragraph();

    Instruction instruction = visitOf(update, step);
    instruction.site = update.body.stores.empty() ? Site{} : update.body.stores[0].site;
    writer_.add(std::move(instruction));
  }
  wait("What follows reads other threads' cells.");
}

Body PatchKernel::enterCell(const Update &update, std::vector<Parameter> &parameters,
                            const std::function<Expr(Expr)> &patchFor) {
  const Expr here = fresh(Op::Param, Type::I32, "here");
  writer_.bind(here, parameters.emplace_back("int", writer_.name("here")).name);
  std::vector<Expr> pitches;
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    if (const Expr counter = axes_[axis]; !update.list)
      writer_.bind(counter, parameters.emplace_back(variableTypeOf(counter.type()), writer_.name(counter->name)).name);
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
    return e.is(Op::Load) && e[1].is(Op::Tap) ? rebuild(e, {patchFor(e), bytesAt(e[1], e.type()), e[2]}) : e;
  });
  Body body = update.body;
  rewriteAll(body, std::ref(toPatch));
  for (Store &store : body.stores) {
    if (update.observes)
      continue;
    store.array = patches_.at(store.array);
    store.bytes = bytesAt(store.bytes, store.value.type());
  }
  return body;
}

void PatchKernel::evaluate(const Body &body, const Dialect &dialect) {
  Evaluator evaluate(writer_, onPatches_, expressionsOf(body), dialect);
  evaluate.accumulate(body.terms);
  evaluate.store(body.stores);
}

void PatchKernel::storeBuffers() {
  for (const Buffer &buffer : rim_.buffers)
    for (const Sides &sides : buffer.stored)
      writer_.add(Perform{patch_.dot("store")(patchOf(buffer.array),
                                              (targets_.contains(buffer.array) ? targets_ : arrays_).at(buffer.array),
                                              stridesOf(buffer), boxes_.at(sides))});
}

} // namespace systole
