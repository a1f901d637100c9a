// The kernel of a nest whose tiles are packed. It has no rim, since each lane loads by the source's own border rule.
#include "March.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

void redoRows(Writer &writer, const Plan &plan, const Launch &launch, const StageGraph &graph, const Code &tile,
              const Code &sureRows) {
  writer.paragraph("From its first result in doubt on, a lane runs the loop's own body.");
  const std::string row = writer.name("row"), c = writer.name("c");
  const Block cell = writer.nested([&] {
    for (const Axis axis : {kLane, kMarch}) {
      const Expr counter = graph.packing.counters.at(axis);
      writer.bind(counter, writer.let(variableTypeOf(counter.type()), counter->name,
                                      infix(tile.dot("at")[number(axis)], "+", axis == kLane ? c : row)));
    }
    Dialect compact;
    compact.unrollsOuterFolds = false;
    Evaluator evaluate(writer, plan, expressionsOf(launch), compact);
    inCell(evaluate, launch, [&] { evaluate.store(launch.nest.body.stores); });
  });
  const For cells = {Declare{"int", c, "0"}, tile.dot("has")(c, row), prefix("++", c), 1, cell};
  writer.add(For{Declare{"int", row, sureRows}, infix(row, "<", tile.dot("rows")), prefix("++", row), 1, {cells}});
}

} // namespace

void lowerPacked(Host &host, const Launch &launch, const StageGraph &graph, const Schedule &schedule) {
  const std::vector<Expr> &batches = graph.packing.batches;
  const std::string type = fmt::format("const Packing<{}>", batches.size());
  const Code shape =
      host.writer.declare({type,
                           "packing",
                           {},
                           {},
                           {tileShapeOf(schedule), cellsOf(host.evaluate, graph.interior),
                            cellsOf(host.evaluate, batches), labelled("halo", graph.cone()[kLane].max)}});
  Routine kernel(host, "_systolic");
  Writer &writer = kernel.writer();
  const Code packing = kernel.addParameter(type, "packing", shape);
  std::vector<Expr> roots = importsOf(graph), counters = launch.nest.counters();
  std::ranges::copy(expressionsOf(launch), std::back_inserter(roots));
  std::ranges::copy(graph.axes, std::back_inserter(counters));
  kernel.importFromHost(roots, counters);

  MarchArguments arguments = {writer.let("PackedTile", "tile", packing.dot("findTile")()), {}};
  kernel.bindNumbered(batches, "batch", packing.dot("batches"), arguments.tile.dot("batch"));
  arguments.sureRows = Code("min")(arguments.tile.dot("rows"), arguments.tile.dot("rowsLeft"));
  arguments.sureRows = writer.declare({"int", graph.packing.isInDoubt ? "sure_rows" : "own_rows", arguments.sureRows});
  March(writer, host.plan, graph, schedule, arguments).lower();
  if (graph.packing.isInDoubt)
    redoRows(writer, host.plan, launch, graph, arguments.tile, arguments.sureRows);

  kernel.finishKernel(launch.nest.site(), launchBoundsOf(schedule, false), describe(launch, host.plan));
  host.writer.add(kernel.launch(Mapping::Systolic, kernel.kernel(), shape.dot("grid"), shape.dot("block")));
}

} // namespace systole
