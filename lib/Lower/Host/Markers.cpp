// The kernels that mark the cells which masked stores will write, if a data scope needs to know; see Analysis/Marks.h.
#include "Routine.h"

#include "systole/IR/Rewrite.h"
#include "systole/IR/Text.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

void launchMarker(Host &host, const Launch &marker) {
  const size_t axes = std::max<size_t>(marker.threadAxes.size(), 1);
  const std::string type = fmt::format("const Threads<{}>", axes);
  const Code shape = host.writer.declare({type, "threads", {}, {}, {cellsOf(host.evaluate, marker.threadAxes)}});
  Routine kernel(host, "_marks");
  Writer &writer = kernel.writer();
  const Code threads = kernel.addParameter(type, "threads", shape);
  const std::vector<Expr> roots = expressionsOf(marker);
  kernel.importFromHost(roots, marker.nest.counters());
  const Code cell = writer.declare({fmt::format("Cell<{}>", axes), "cell"});
  writer.add(onlyIf(prefix("!", threads.dot("find")(cell)), Leave{"return"}));
  kernel.bindCell(marker.threadAxes, cell);
  Evaluator evaluate(writer, host.plan, roots);
  inCell(evaluate, marker, [&] { evaluate.store(marker.nest.body.stores); });
  kernel.finishKernel(
      marker.nest.site(), "256",
      {"Runs only in a data scope. Marks the cells that the nest stores to, and so must be copied back."});
  host.writer.add(kernel.launch("marks", kernel.kernel(), shape.dot("grid"), shape.dot("block")));
}

/// The same launch, but of stores to the arrays' marks.
void launchOnMarks(const Host &outer, Launch marker) {
  Plan plan = outer.plan;
  Host host = {plan, outer.program, outer.names, outer.writer, outer.evaluate, outer.call, outer.arrays, outer.tables};
  std::map<Expr, Expr> marksOf;
  for (Store &store : marker.nest.body.stores) {
    Expr &marks = marksOf[store.array];
    if (!marks) {
      marks = fresh(Op::Param, Type::Pointer, store.array->name + "_marks");
      const ArrayPlan &array = plan.arrays.at(store.array);
      ArrayPlan &described = plan.arrays[marks];
      described.type = integerType(bytesOf(array.type), false);
      described.mixed = array.mixed;
      described.written = true;
      declareMarks(host, marks, store.array);
    }
    store.array = marks;
  }
  launchMarker(host, marker);
}

std::vector<Code> addressesOf(const Host &host, const std::set<Expr> &arrays) {
  std::vector<Code> addresses;
  std::ranges::transform(arrays, std::back_inserter(addresses),
                         [&](Expr array) { return prefix("&", host.arrays.at(array)); });
  return addresses;
}

} // namespace

void declareMarks(Host &host, Expr marks, Expr array) {
  host.arrays[marks] =
      host.writer.declare({"Array", marks->name + "_array", {}, {}, {quoted(marks->name), host.arrays.at(array)}});
}

void lowerMarker(Host &host, const Launch &marker) {
  std::vector<Expr> roots = expressionsOf(marker);
  std::ranges::copy(marker.nest.counters(), std::back_inserter(roots));
  std::set<Expr> marked, inputs;
  for (const Store &store : marker.nest.body.stores)
    marked.insert(store.array);
  for (const Expr read : collect(roots, Op::Load))
    if (!read[0].is(Op::Table))
      inputs.insert(read[0]);

  host.evaluate.when(marker.when, [&] {
    std::vector<Code> scalars;
    std::ranges::transform(hostScalarsOf(roots), std::back_inserter(scalars), std::ref(host.evaluate));
    const Code identity = host.writer.declare({"static char", "marker"});
    const Code isNeeded = host.call.dot("needsMarks")(prefix("&", identity), braces(addressesOf(host, marked)),
                                                      braces(addressesOf(host, inputs)), braces(scalars));
    host.writer.when(isNeeded, [&] {
      if (!marker.inspected.empty())
        lowerInspector(host, {marker, marker.nest.site(), /*isOfScatter=*/true});
      launchOnMarks(host, marker);
      host.writer.add(Perform{host.call.dot("endMarks")()});
    });
  });
}

} // namespace systole
