// The kernel of one nest. Its first blocks take the rim cell by cell, and its other warps each march through a tile.
#include "March.h"
#include "Reduction.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

Code declareTiling(Host &host, const StageGraph &graph, const Schedule &schedule) {
  const Stream &leading = graph.outputs.empty() ? static_cast<const Stream &>(graph.stages[0]) : graph.outputs[0];
  Substitution corner;
  Expr first = leading.origin;
  for (size_t axis = 0; axis < graph.axes.size(); ++axis) {
    corner[graph.axes[axis]] = convert(graph.axes[axis].type(), graph.interior[axis].first);
    if (axis <= kMiddle)
      first = first + leading.strides.at(axis) * graph.interior[axis].first;
  }
  const Code address =
      Code("offset")(host.arrays.at(leading.array).dot("device<void>")(),
                     host.evaluate(collectTerms(substitute(first, corner) * index(bytesOf(leading.type)))));

  const Code all = host.writer.let("auto", "cells", cellsOf(host.evaluate, graph.axes));
  Code interior = graph.hasRim ? cellsOf(host.evaluate, graph.interior) : all;
  if (!isTrue(graph.hasInterior))
    interior = conditional(host.evaluate(graph.hasInterior), interior,
                           braces({}, fmt::format("Cells<{}>", graph.axes.size())));
  if (graph.hasRim)
    interior = host.writer.let("auto", "interior", interior);
  return host.writer.declare(
      {fmt::format("const Tiling<{}>", graph.axes.size()),
       "tiling",
       {},
       {},
       {tileShapeOf(schedule), all, interior, address, number(std::int64_t{leading.rate} * bytesOf(leading.type))}});
}

/// A march with many registers leaves the rim's blocks few warps. Each thread must then have several rows on their way.
int rimRowsAtOnce(const Schedule &schedule) {
  constexpr int kManyRegisters = 96;
  return schedule.registers > kManyRegisters ? 4 : 1;
}

void lowerRim(Host &host, const Launch &launch, const std::vector<Expr> &axes, Writer &caller, const Code &tiling,
              const Reducer &reducer, int rowsAtOnce) {
  const std::string type = fmt::format("Cell<{}>", axes.size());
  const Code found = caller.declare({type, "cell"});
  Routine rim(host, "_rim");
  const Code cell = rim.addParameter("const " + type + " &", "cell", found);
  const std::vector<Expr> roots = expressionsOf(launch);
  rim.importFrom(caller, roots, axes);
  reducer.passTo(rim);
  rim.bindCell(axes, cell);
  Dialect compact;
  compact.unrollsOuterFolds = compact.branchesInFolds = false;
  compact.rowsAtOnce = rowsAtOnce;
  Evaluator evaluate(rim.writer(), host.plan, roots, compact);
  evaluate.accumulate(launch.nest.body.terms);
  evaluate.store(launch.nest.body.stores);
  rim.finishFunction({"One cell near the border, as the source has it."});
  caller.add(onlyIf(tiling.dot("findRimCell")(found), rim.call()));
  reducer.leave(caller);
  caller.add(Leave{"return"});
}

} // namespace

void lowerSystolic(Host &host, const Launch &launch, const StageGraph &graph, const Schedule &schedule) {
  const Code shape = declareTiling(host, graph, schedule);
  const size_t axes = graph.axes.size();
  Reducer reducer(host, launch, shape);
  Routine kernel(host, "_systolic");
  Writer &writer = kernel.writer();
  const Code tiling = kernel.addParameter(fmt::format("const Tiling<{}>", axes), "tiling", shape);

  std::vector<Expr> roots = importsOf(graph);
  if (graph.hasRim)
    std::ranges::copy(expressionsOf(launch), std::back_inserter(roots));
  kernel.importFromHost(roots, graph.axes);
  std::map<Expr, Code> spans;
  for (const Stage &stage : graph.stages)
    if (!stage.value && !spans.contains(stage.array))
      spans[stage.array] =
          kernel.addParameter("Span", stage.array->name + "_span", host.arrays.at(stage.array).dot("readSpan")());
  reducer.start(kernel);

  if (graph.hasRim)
    writer.when(tiling.dot("isRimBlock")(),
                [&] { lowerRim(host, launch, graph.axes, writer, tiling, reducer, rimRowsAtOnce(schedule)); });
  const Code tile = writer.declare({fmt::format("Tile<{}>", axes), "tile"});
  writer.when(prefix("!", tiling.dot(fmt::format("findTile<{}>", schedule.direction))(tile)), [&] {
    reducer.leave(writer);
    writer.add(Leave{"return"});
  });
  March(writer, host.plan, graph, schedule, {tile, spans}).lower();
  reducer.leave(writer);

  kernel.finishKernel(launch.nest.site(), launchBoundsOf(schedule, false), describe(launch, host.plan));
  host.writer.add(kernel.launch(Mapping::Systolic, kernel.kernel(), shape.dot("grid"), shape.dot("block")));
  reducer.finish();
}

} // namespace systole
