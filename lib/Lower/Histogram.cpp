// The kernel of scattered stores that commute. See the runtime's bins.cuh.
#include "Routine.h"

#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {

void lowerHistogram(Host &host, const Launch &launch, const std::vector<Scatter::Change> &changes) {
  static const std::map<Op, std::string_view> kUpdates = {{Op::Add, "Add"}, {Op::Min, "Min"}, {Op::Max, "Max"},
                                                          {Op::And, "And"}, {Op::Or, "Or"},   {Op::Xor, "Xor"}};
  const std::string type = fmt::format("Binning<{}>", std::max<size_t>(launch.threadAxes.size(), 1));
  const Code shape = host.writer.declare({type, "binning", {}, {}, {cellsOf(host.evaluate, launch.threadAxes)}});
  Routine kernel(host, "_histogram");
  Writer &writer = kernel.writer();
  const Code binning = kernel.addParameter("const " + type, "binning", shape);

  std::vector<Store> stores = launch.nest.body.stores;
  for (size_t i = 0; i < stores.size(); ++i)
    stores[i].value = changes[i].term, stores[i].guard = changes[i].guard;
  std::vector<Expr> roots = expressionsOf(Body{stores});
  roots.push_back(launch.inBounds);
  kernel.shareStores();
  kernel.importFromHost(roots, launch.nest.counters());

  std::map<Expr, Code> bins;
  for (size_t i = 0; i < stores.size(); ++i) {
    const Expr array = stores[i].array;
    if (changes[i].op == Op::Constant || bins.contains(array))
      continue;
    const Code place =
        host.writer.let("BinPlace", array->name + "_place", shape.dot("place")(host.arrays.at(array).dot("span")()));
    bins[array] = writer.declare(
        {fmt::format("const Bins<{}, Update::{}>", cudaNameOf(stores[i].value.type()), kUpdates.at(changes[i].op)),
         array->name + "_bins",
         {},
         {},
         {*writer.find(array), kernel.addParameter("BinPlace", array->name + "_place", place)}});
  }

  const Code count = binning.dot("cells").dot("count")();
  std::map<size_t, Code> held;
  const auto runCell = [&](const Code &slot, const Code &number) {
    kernel.bindCell(launch.threadAxes, writer.let("auto", "cell", binning.dot("cells")[number]));
    Evaluator evaluate(writer, host.plan, roots);
    evaluate.assumeInRange(launch.threadAxes);
    evaluate.when(launch.inBounds, [&] {
      for (size_t i = 0; const Store &store : stores)
        if (const auto found = held.find(i++); found == held.end())
          evaluate.store({store});
        else
          evaluate.when(store.guard, [&] {
            const Code element = evaluate(evaluate.subscriptOf(store.array, store.bytes, store.value.type()));
            writer.add(Perform{found->second.dot("set")(slot, element, evaluate(store.value))});
          });
    });
  };
  const std::string first = writer.name("first");
  Block round = writer.nested([&] {
    for (size_t i = 0; i < stores.size(); ++i)
      if (bins.contains(stores[i].array))
        held[i] =
            writer.declare({instance("Changes", stores[i].value.type()).text, stores[i].array->name + "_changes"});
    writer.forEach("c", "0", "kBinnedAtOnce", [&](const Code &slot) {
      const Code number = writer.let("Index", "number", infix(first, "+", infix(slot, "*", "kBinningThreads")));
      writer.when(infix(number, "<", count), [&] { runCell(slot, number); });
    });
    for (const auto &[store, own] : held)
      writer.add(Perform{bins.at(stores[store].array).dot("update")(own)});
  });
  writer.add(For{Declare{"Index", first, binning.dot("first")()}, infix(first, "<", count),
                 infix(first, "+=", binning.dot("stride")()), kUnrollAsUsual, std::move(round)});
  for (const auto &[array, own] : bins)
    writer.add(Perform{own.dot("flush")()});

  kernel.finishKernel(launch.nest.site(), "kBinningThreads", describe(launch, host.plan));
  host.writer.add(kernel.launch(Mapping::Parallel, kernel.kernel(), shape.dot("grid"), shape.dot("block")));
}

} // namespace systole
