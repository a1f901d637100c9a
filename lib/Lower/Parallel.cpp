// One thread for each cell, running the loop's own body.
#include "Routine.h"

#include <fmt/format.h>

namespace systole {

void lowerParallel(Host &host, const Launch &launch) {
  const size_t axes = std::max<size_t>(launch.threadAxes.size(), 1);
  const std::string type = fmt::format("Threads<{}>", axes);
  const Code shape =
      host.writer.declare({"const " + type, "threads", {}, {}, {cellsOf(host.evaluate, launch.threadAxes)}});

  Routine kernel(host, "_parallel");
  Writer &writer = kernel.writer();
  const Code threads = kernel.addParameter("const " + type, "threads", shape);
  const std::vector<Expr> roots = expressionsOf(launch);
  kernel.importFromHost(roots, launch.nest.counters());
  const Code cell = writer.declare({fmt::format("Cell<{}>", axes), "cell"});
  writer.add(onlyIf(prefix("!", threads.dot("find")(cell)), Leave{"return"}));
  kernel.bindCell(launch.threadAxes, cell);
  Evaluator evaluate(writer, host.plan, roots);
  inCell(evaluate, launch, [&] { evaluate.store(launch.nest.body.stores); });
  kernel.finishKernel(launch.nest.site(), "256", describe(launch, host.plan));
  host.writer.add(kernel.launch(Mapping::Parallel, kernel.kernel(), shape.dot("grid"), shape.dot("block")));
}

} // namespace systole
