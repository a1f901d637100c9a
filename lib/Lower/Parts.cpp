// One kernel for a run of thin nests. The launcher tells the runtime what each touches, and launches it once for each
// round of those that need nothing of each other.
#include "Routine.h"

#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

void addPart(Host &host, const Code &parts, const Launch &launch, std::int64_t place, size_t axes) {
  Sides sides(axes, {index(0), index(1)});
  std::ranges::transform(launch.threadAxes, sides.begin(), [](Expr axis) { return std::pair(axis[0], axis[1]); });
  host.writer.add(Perform{parts.dot("add")(labelled("part", place), cellsOf(host.evaluate, sides))});
  for (const auto &[array, writes, origin, ranges] : launch.part.value().touches) {
    std::vector<Code> arguments = {host.arrays.at(array)};
    if (origin)
      arguments.insert(arguments.end(), {labelled("origin", host.evaluate(origin)), rangesOf(host.evaluate, ranges)});
    host.writer.add(Perform{parts.dot(writes ? "writes" : "reads").with(arguments)});
  }
}

} // namespace

void lowerParts(Host &host, const std::vector<const Launch *> &launches) {
  size_t axes = 1;
  std::vector<Expr> roots, counters;
  for (const Launch *launch : launches) {
    axes = std::max(axes, launch->threadAxes.size());
    std::ranges::copy(expressionsOf(*launch), std::back_inserter(roots));
    std::ranges::copy(launch->nest.counters(), std::back_inserter(counters));
  }
  const std::vector<Code> shape = {labelled("Axes", static_cast<int>(axes)),
                                   labelled("Capacity", std::ssize(launches))};
  const Code parts = host.writer.declare({instanceOf("Parts", shape), "parts"});
  for (std::int64_t place = 0; const Launch *launch : launches)
    host.evaluate.when(launch->when, [&, own = place++] { addPart(host, parts, *launch, own, axes); });

  Routine kernel(host, "_parallel");
  Writer &writer = kernel.writer();
  const Code round =
      kernel.addParameter("const __grid_constant__ " + instanceOf("Round", shape), "round", parts.dot("round"));
  kernel.importFromHost(roots, counters);
  const Code cell = writer.declare({fmt::format("Cell<{}>", axes), "cell"});
  const Code part = writer.let("int", "part", round.dot("find")(cell));
  for (std::int64_t place = 0; const Launch *launch : launches)
    writer.when(infix(part, "==", number(place++)), [&] {
      writer.add(Comment{fmt::format("The nest at line {}.", launch->nest.site().line)});
      kernel.bindCell(launch->threadAxes, cell);
      Evaluator evaluate(writer, host.plan, expressionsOf(*launch));
      evaluate.assumeInRange(launch->threadAxes);
      inCell(evaluate, *launch, [&] { evaluate.store(launch->nest.body.stores); });
    });
  kernel.finishKernel(
      launches[0]->nest.site(), "kPartThreads",
      {fmt::format("{} thin nests, with a thread for each cell. A launch runs those that need nothing of each other.",
                   launches.size())});
  host.writer.add(For{std::nullopt,
                      parts.dot("next")(),
                      {},
                      kUnrollAsUsual,
                      {kernel.launch(Mapping::Parallel, kernel.kernel(), parts.dot("grid"), "kPartThreads")}});
}

} // namespace systole
