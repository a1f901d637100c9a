// One thread for each cell, running the loop's own body.
#include "Reduction.h"

#include <fmt/format.h>

namespace systole {

void lowerParallel(Host &host, const Launch &launch) {
  const size_t axes = std::max<size_t>(launch.threadAxes.size(), 1);
  const std::string type = fmt::format("{}<{}>", launch.reduction ? "Spread" : "Threads", axes);
  const Code shape =
      host.writer.declare({"const " + type, "threads", {}, {}, {cellsOf(host.evaluate, launch.threadAxes)}});
  Reducer reducer(host, launch, shape);

  Routine kernel(host, launch.converts ? "_convert" : "_parallel");
  Writer &writer = kernel.writer();
  const Code threads = kernel.addParameter("const " + type, "threads", shape);
  const std::vector<Expr> roots = expressionsOf(launch);
  kernel.importFromHost(roots, launch.nest.counters());
  reducer.start(kernel);
  const auto runCell = [&](const Code &cell) {
    kernel.bindCell(launch.threadAxes, cell);
    Evaluator evaluate(writer, host.plan, roots);
    evaluate.assumeInRange(launch.threadAxes);
    inCell(evaluate, launch,
           [&] { evaluate.accumulate(launch.nest.body.terms), evaluate.store(launch.nest.body.stores); });
  };
  if (launch.reduction) {
    const std::string number = writer.name("number");
    const Code cells = threads.dot("cells");
    writer.add(For{Declare{"Index", number, threads.dot("first")()}, infix(number, "<", cells.dot("count")()),
                   infix(number, "+=", threads.dot("stride")()), kUnrollAsUsual,
                   writer.nested([&] { runCell(writer.let("auto", "cell", cells[number])); })});
    reducer.leave(writer);
  } else {
    const Code cell = writer.declare({fmt::format("Cell<{}>", axes), "cell"});
    writer.add(onlyIf(prefix("!", threads.dot("find")(cell)), Leave{"return"}));
    runCell(cell);
  }
  kernel.finishKernel(launch.nest.site(), "256", describe(launch, host.plan));
  host.writer.add(kernel.launch(Mapping::Parallel, kernel.kernel(), shape.dot("grid"), shape.dot("block")));
  reducer.finish();
}

} // namespace systole
