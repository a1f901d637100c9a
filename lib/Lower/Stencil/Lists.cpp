#include "Lists.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"

#include <fmt/format.h>

namespace systole {

std::vector<Expr> entryAxesOf(const List &list) {
  const std::vector<Expr> counters = Nest{list.loops, {}}.counters();
  return {counters.rbegin(), counters.rend()};
}

Code lowerListing(Host &host, const Update &update, const Repeat &loop, Boxes &boxes) {
  const List &list = update.list.value();
  const Expr step = loop.loop.counter;
  const size_t axes = update.domain.size();
  const std::vector<Expr> counters = entryAxesOf(list);
  const std::string what = update.observes ? "receivers" : "sources";
  const bool moves = dependsOn(list.element, step);
  const Expr end = moves || dependsOn(list.isUsed, step) ? step[1] : collectTerms(step[0] + index(1));
  const auto truth = [](bool is) { return is ? "true" : "false"; };
  const Code entries = cellsOf(host.evaluate, counters);
  const Code shape = braces({labelled("entries", entries.dot("count")()), boxes(update.domain, nameOfCells(update)),
                             labelled("spread", codeOf(list.spread, axes)), labelled("stores", truth(!update.observes)),
                             labelled("moves", truth(moves))});
  const Code listing = host.writer.declare(
      {fmt::format("const Listing<{}>", axes),
       what,
       {},
       {},
       {host.call, shape, labelled("steps", braces({host.evaluate(step[0]), host.evaluate(end)}))}});

  Routine kernel(host, "_list");
  Writer &writer = kernel.writer();
  const Code own = kernel.addParameter(fmt::format("const List<{}>", axes), what, listing.dot("list"));
  const Code all =
      kernel.addParameter(fmt::format("Cells<{}>", std::max<size_t>(counters.size(), 1)), "entries", entries);
  std::vector<Expr> roots = {list.element, list.isUsed, list.field.strides[kMarch], list.field.strides[kMiddle]};
  std::vector<Expr> bound = counters;
  bound.push_back(step);
  std::ranges::copy(boundsOfDescending(list.loops), std::back_inserter(roots));
  kernel.importFromHost(roots, bound);
  const Code number = writer.declare({"Index", "number"}), time = writer.declare({"Index", "step"});
  writer.add(onlyIf(prefix("!", own.dot("find")(number, time)), Leave{"return"}));
  writer.bind(step, writer.let(variableTypeOf(step.type()), step->name, time));
  kernel.bindEntry(list.loops, all, number);
  Evaluator evaluate(writer, host.plan, {list.element, list.isUsed});
  evaluate.when(list.isUsed, [&] {
    writer.add(
        Perform{own.dot("note")(number, time, evaluate(list.element), stridesOf(writer, host.plan, list.field, axes))});
  });
  kernel.finishKernel(update.body.stores.front().site, "256", {fmt::format("Notes the cell of each of the {}.", what)});
  host.writer.add(kernel.launch(Mapping::Parallel, kernel.kernel(), listing.dot("grid"), listing.dot("block")));
  return listing;
}

} // namespace systole
