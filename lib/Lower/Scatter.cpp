// The kernel of a list of sources. See the runtime's scatter.cuh for how it keeps the list's order.
#include "Routine.h"

#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

void bindEntry(Writer &writer, const Plan &plan, const Launch &launch, const Code &entry) {
  for (size_t axis = 0; axis < launch.threadAxes.size(); ++axis) {
    const Expr counter = launch.threadAxes[axis];
    Code value = entry.dot("at")[std::to_string(axis)];
    if (std::ranges::find(launch.nest.loops, counter, &NestLoop::counter)->descending)
      value = infix(Evaluator(writer, plan, {})(counter[0] + counter[1] - index(1)), "-", value);
    writer.bind(counter, writer.let(variableTypeOf(counter.type()), counter->name, value));
  }
}

} // namespace

void lowerScatter(Host &host, const Launch &launch, const Scatter &scatter) {
  const std::string type = fmt::format("Cells<{}>", std::max<size_t>(launch.threadAxes.size(), 1));
  const Code all = host.writer.let(type, "entries", cellsOf(host.evaluate, launch.threadAxes));
  Routine kernel(host, "_scatter");
  Writer &writer = kernel.writer();
  const Code entries = kernel.addParameter("const " + type, "entries", all);
  std::vector<Expr> roots = expressionsOf(launch);
  for (const NestLoop &loop : launch.nest.loops)
    if (loop.descending)
      roots.push_back(loop.counter);
  kernel.shareStores();
  kernel.importFromHost(roots, launch.nest.counters());

  const std::string first = writer.name("first");
  Block round = writer.nested([&] {
    const Code number = writer.let("Index", "number", infix(first, "+", Code("laneIndex")()));
    bindEntry(writer, host.plan, launch, writer.let("auto", "entry", entries[number]));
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
