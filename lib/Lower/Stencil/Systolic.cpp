// A kernel whose first blocks take the rim cell by cell, and whose other warps each march through a tile.
#include "March.h"
#include "Reduction.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

Code declareTiling(Host &host, const Dataflow &dataflow, const Schedule &schedule) {
  const Stream &leading =
      dataflow.outputs.empty() ? static_cast<const Stream &>(dataflow.inputs[0]) : dataflow.outputs[0];
  Substitution corner;
  Expr first = leading.origin;
  for (size_t axis = 0; axis < dataflow.axes.size(); ++axis) {
    corner[dataflow.axes[axis]] = convert(dataflow.axes[axis].type(), dataflow.interior[axis].first);
    if (axis <= kMiddle)
      first = first + leading.strides.at(axis) * dataflow.interior[axis].first;
  }
  const Code address =
      Code("offset")(host.arrays.at(leading.array).dot("device<void>")(),
                     host.evaluate(collectTerms(substitute(first, corner) * index(bytesOf(leading.type)))));

  const Code all = host.writer.let("auto", "cells", cellsOf(host.evaluate, dataflow.axes));
  Code interior = dataflow.hasRim ? cellsOf(host.evaluate, dataflow.interior) : all;
  if (!isTrue(dataflow.hasInterior))
    interior = conditional(host.evaluate(dataflow.hasInterior), interior,
                           braces({}, fmt::format("Cells<{}>", dataflow.axes.size())));
  if (dataflow.hasRim)
    interior = host.writer.let("auto", "interior", interior);
  const Code shape = braces({number(schedule.cells), number(schedule.tileRows), number(schedule.middleRows),
                             number(schedule.warps), number(schedule.warmUp)},
                            "TileShape");
  return host.writer.declare(
      {fmt::format("const Tiling<{}>", dataflow.axes.size()),
       "tiling",
       {},
       {},
       {shape, all, interior, address, number(std::int64_t{leading.rate} * bytesOf(leading.type))}});
}

void lowerRim(Host &host, const Launch &launch, const std::vector<Expr> &axes, Writer &caller, const Code &tiling,
              const Reducer &reducer) {
  const std::string type = fmt::format("Cell<{}>", axes.size());
  const Code found = caller.declare({type, "cell"});
  Routine rim(host, "_rim");
  const Code cell = rim.addParameter("const " + type + " &", "cell", found);
  const std::vector<Expr> roots = expressionsOf(launch);
  rim.importFrom(caller, roots, axes);
  reducer.passTo(rim);
  rim.bindCell(axes, cell);
  Dialect compact;
  compact.unrollsOuterFolds = false;
  Evaluator evaluate(rim.writer(), host.plan, roots, compact);
  evaluate.accumulate(launch.nest.body.terms), evaluate.store(launch.nest.body.stores);
  rim.finishFunction({"One cell near the border, as the source has it."});
  caller.add(onlyIf(tiling.dot("findRimCell")(found), rim.call()));
  reducer.leave(caller);
  caller.add(Leave{"return"});
}

} // namespace

void lowerSystolic(Host &host, const Launch &launch, const Dataflow &dataflow, const Schedule &schedule) {
  const Code shape = declareTiling(host, dataflow, schedule);
  const size_t axes = dataflow.axes.size();
  Reducer reducer(host, launch, shape);
  Routine kernel(host, "_systolic");
  Writer &writer = kernel.writer();
  const Code tiling = kernel.addParameter(fmt::format("const Tiling<{}>", axes), "tiling", shape);

  std::vector<Expr> roots = expressionsOf(dataflow);
  const auto include = [&](const Stream &stream) {
    roots.insert(roots.end(), {stream.array, stream.origin, stream.strides[kMarch], stream.strides[kMiddle]});
  };
  std::ranges::for_each(dataflow.inputs, include), std::ranges::for_each(dataflow.outputs, include);
  if (dataflow.hasRim)
    std::ranges::copy(expressionsOf(launch), std::back_inserter(roots));
  kernel.importFromHost(roots, dataflow.axes);
  std::map<Expr, Code> spans;
  for (const Input &input : dataflow.inputs)
    if (!spans.contains(input.array))
      spans[input.array] =
          kernel.addParameter("Span", input.array->name + "_span", host.arrays.at(input.array).dot("readSpan")());
  reducer.start(kernel);

  if (dataflow.hasRim)
    writer.when(tiling.dot("isRimBlock")(), [&] { lowerRim(host, launch, dataflow.axes, writer, tiling, reducer); });
  const Code tile = writer.declare({fmt::format("Tile<{}>", axes), "tile"});
  writer.when(prefix("!", tiling.dot(fmt::format("findTile<{}>", schedule.direction))(tile)),
              [&] { reducer.leave(writer), writer.add(Leave{"return"}); });
  lowerSweep(writer, host.plan, dataflow, schedule, tile, spans);
  reducer.leave(writer);

  kernel.finishKernel(launch.nest.site(), launchBoundsOf(schedule, false), describe(launch, host.plan));
  host.writer.add(kernel.launch(Mapping::Systolic, kernel.kernel(), shape.dot("grid"), shape.dot("block")));
  reducer.finish();
}

} // namespace systole
