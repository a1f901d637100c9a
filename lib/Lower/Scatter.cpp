// The kernel of a list of sources. See the runtime's scatter.cuh for how it keeps the list's order.
#include "Routine.h"

#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {

void lowerScatter(Host &host, const Launch &launch, const Scatter &scatter) {
  const std::string type = fmt::format("Cells<{}>", std::max<size_t>(launch.threadAxes.size(), 1));
  const Code all = host.writer.let(type, "entries", cellsOf(host.evaluate, launch.threadAxes));
  Routine kernel(host, "_scatter");
  Writer &writer = kernel.writer();
  const Code entries = kernel.addParameter("const " + type, "entries", all);
  std::vector<Expr> roots = expressionsOf(launch);
  std::ranges::copy(boundsOfDescending(launch.nest.loops), std::back_inserter(roots));
  kernel.shareStores();
  kernel.importFromHost(roots, launch.nest.counters());

  const std::string first = writer.name("first");
  Block round = writer.nested([&] {
    const Code number = writer.let("Index", "number", infix(first, "+", Code("laneIndex")()));
    kernel.bindEntry(launch.nest.loops, entries, number);
    Code isWanted = infix(number, "<", entries.dot("count")());
    std::vector<Store> stores = launch.nest.body.stores;
    if (!isFalse(scatter.isSharedOut)) {
      std::vector<Code> owns;
      for (Store &store : stores) {
        const Expr own = fresh(Op::Carried, Type::Bool, {});
        writer.bind(own, owns.emplace_back(writer.declare({"bool", "owns_" + store.array->name, "false"})));
        store.guard = both(own, store.guard);
      }
      Evaluator evaluate(writer, host.plan, {});
      writer.when(isWanted, [&] {
        evaluate.when(launch.inBounds, [&] {
          for (size_t i = 0; const Expr place : scatter.places)
            evaluate.when(place[2], [&] { writer.add(Assign{owns[i++], Code("ownsPlace")(evaluate(place[1]))}); });
        });
      });
      isWanted = owns[0];
      for (const Code &own : std::span(owns).subspan(1))
        isWanted = infix(isWanted, "||", own);
    }
    const Code turns = writer.declare({"Turns", "turns", {}, {}, {isWanted}});
    Block turn = writer.nested([&] {
      writer.when(turns.dot("isMine")(), [&] {
        Evaluator evaluate(writer, host.plan, roots);
        evaluate.when(launch.inBounds, [&] { evaluate.store(stores); });
      });
    });
    writer.add(For{std::nullopt, turns.dot("next")(), {}, kUnrollAsUsual, std::move(turn)});
  });
  writer.add(For{Declare{"Index", first, "0"}, infix(first, "<", entries.dot("count")()), infix(first, "+=", "kLanes"),
                 kUnrollAsUsual, std::move(round)});

  kernel.finishKernel(launch.nest.site(), "kScatterThreads", describe(launch, host.plan));
  const Code shape =
      host.writer.declare({"const Scattering",
                           "scattering",
                           {},
                           {},
                           {all.dot("count")(), labelled("isSharedOut", host.evaluate(scatter.isSharedOut))}});
  host.writer.add(kernel.launch(Mapping::Parallel, kernel.kernel(), shape.dot("grid"), shape.dot("block")));
}

} // namespace systole
