#include "Products.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/IR/Text.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {

std::vector<Expr> countersOf(const Launch &launch, const Contraction &contraction) {
  std::vector<Expr> counters = launch.nest.counters();
  counters.insert(counters.end(), contraction.depth.begin(), contraction.depth.end());
  std::ranges::transform(contraction.window, std::back_inserter(counters), &Slide::position);
  return counters;
}

void bindOffset(Writer &writer, const Plan &plan, Expr counter, Code offset) {
  const Expr first = convert(counter.type(), counter[0]);
  const auto constant = isSigned(first.type()) ? asInteger(first) : std::nullopt;
  Code value = constant ? plus(std::move(offset), *constant) : infix(Evaluator(writer, plan, {})(first), "+", offset);
  writer.bind(counter, writer.let(variableTypeOf(counter.type()), counter->name, std::move(value)));
}

Perform callOn(const Routine &routine, Code first) {
  Perform call = routine.call();
  call.call.operands[1] = std::move(first);
  return call;
}

Dialect dialectFor(Code active) {
  Dialect dialect;
  dialect.unrollsOuterFolds = false;
  dialect.permission = [active = std::move(active)](const std::vector<Expr> &steering) {
    return std::ranges::any_of(steering, isData) ? active : "true";
  };
  return dialect;
}

Epilogue::Epilogue(const Launch &launch, const Contraction &contraction, const Plan &plan, bool rechecks)
    : plan_(plan), partial_(contraction.partial), inBounds_(launch.inBounds) {
  const Expr sum =
      rechecks ? select(both(mayRecheck_, isInDoubt(partial_, contraction.initial)), contraction.sum, contraction.total)
               : contraction.total;
  Body body = launch.nest.body;
  Rewriter useSum = substituter({{contraction.sum, named(sum, contraction.sum->name)}});
  rewriteAll(body, std::ref(useSum));
  roots_ = expressionsOf(body), roots_.push_back(inBounds_);
  stores_ = body.stores;
  for (Store &store : stores_)
    store.guard = both(inBounds_, store.guard);
}

void Epilogue::declare(Writer &writer, const Code &cells) {
  for (const Store &store : stores_) {
    const std::string type(cudaNameOf(store.value.type()));
    values_.push_back(writer.declare({type, store.array->name + "_values", braces({}), {cells}}));
    guards_.push_back(isData(store.guard) ? writer.declare({"bool", store.array->name + "_stored", braces({}), {cells}})
                                          : Code());
  }
}

void Epilogue::compute(Writer &writer, const Code &i, Code sum, const Code &active) const {
  writer.bind(partial_, writer.let(variableTypeOf(partial_.type()), partial_->name, std::move(sum)));
  writer.bind(mayRecheck_, "Staged::kRechecks");
  Evaluator evaluate(writer, plan_, roots_, dialectFor(active));
  evaluate.when(inBounds_, [&] {
    for (size_t number = 0; number < stores_.size(); ++number) {
      const Store &store = stores_[number];
      if (isData(store.guard))
        writer.add(Assign{guards_[number][i], evaluate(store.guard)});
      writer.add(Assign{values_[number][i], evaluate.assigned(store.value)});
    }
  });
}

void Epilogue::store(Writer &writer, const Code &i, const Code &active, size_t number) const {
  Store store = stores_[number];
  writer.bind(store.value = fresh(Op::Carried, store.value.type(), {}), values_[number][i]);
  if (isData(store.guard))
    writer.bind(store.guard = fresh(Op::Carried, Type::Bool, {}), guards_[number][i]);
  Evaluator(writer, plan_, {store.bytes, store.guard}).store({store}, active);
}

TileKernel::TileKernel(Host &host, const Launch &launch, const Contraction &contraction, std::vector<Expr> rows,
                       std::vector<Expr> columns)
    : routine(host, fmt::format("_{}", nameOf(contraction.mapping))), host_(host), launch_(launch),
      contraction_(contraction), rows_(std::move(rows)), columns_(std::move(columns)),
      epilogue_(launch, contraction, host.plan, contraction.addsZeros) {
  std::vector<std::int64_t> counts;
  std::vector<Code> boxes;
  for (const std::vector<Expr> &axes : {rows_, columns_, contraction.depth, contraction.batches})
    counts.push_back(std::max<std::int64_t>(std::ssize(axes), 1)), boxes.push_back(cellsOf(host.evaluate, axes));
  const std::string alias = host.names.take(host.program.name + "_axes");
  host.program.constants.push_back(
      {"using", alias,
       instanceOf("Product", {labelled("RowAxes", counts[0]), labelled("ColumnAxes", counts[1]),
                              labelled("DepthAxes", counts[2]), labelled("BatchAxes", counts[3])})});
  productType = "const " + alias;
  hostProduct = host.writer.declare({productType, "axes", {}, {}, boxes});
  product = routine.addParameter(productType, "axes", hostProduct);
  routine.addTemplateParameter("class Sums");
}

void TileKernel::begin(std::vector<Expr> roots) {
  std::ranges::copy(epilogue_.roots(), std::back_inserter(roots));
  routine.importFromHost(roots, countersOf(launch_, contraction_));
  Writer &writer = routine.writer();
  const Code tile = writer.let("ProductTile", "tile", product.dot("findTile<Sums>")());
  routine.bindNumbered(contraction_.batches, "batch", product.dot("batches"), tile.dot("batch"));
  sums = writer.declare({"Sums", "sums", {}, {}, {tile}});
}

void TileKernel::eachCell(Routine &where, const Code &ownProduct, const Code &cells,
                          const std::vector<CellAction> &passes, const Writer::Action &prepare) const {
  Writer &writer = where.writer();
  const std::string round = writer.name("round");
  Block body = writer.nested([&] {
    if (prepare)
      prepare();
    for (const CellAction &pass : passes)
      writer.forEach("e", "0", cells.dot("kCount"), [&](const Code &i) {
        where.bindNumbered(rows_, "row", ownProduct.dot("rows"), cells.dot("row")(round, i));
        where.bindNumbered(columns_, "column", ownProduct.dot("columns"), cells.dot("column")(round, i));
        pass(round, i);
      });
  });
  writer.add(For{Declare{"int", round, "0"}, infix(round, "<", cells.dot("kRounds")), prefix("++", round), 1, body});
}

void TileKernel::end() {
  Writer &writer = routine.writer();
  const Code staged = writer.let("auto", "cells", sums.dot("cells")());
  Routine finish(host_, "_finish");
  Writer &inner = finish.writer();
  finish.addTemplateParameter("class Staged");
  const Code cells = finish.addParameter("const Staged", "cells", staged);
  const Code ownProduct = finish.addParameter(productType + " &", "axes", product);
  std::vector<Expr> own = rows_;
  own.insert(own.end(), columns_.begin(), columns_.end());
  finish.importFrom(writer, epilogue_.roots(), own);
  const CellAction compute = [&](const Code &round, const Code &i) {
    epilogue_.compute(inner, i, cells.dot("sum")(round, i), cells.dot("has")(round, i));
  };
  const CellAction store = [&](const Code &round, const Code &i) {
    for (size_t number = 0; number < epilogue_.stores().size(); ++number)
      epilogue_.store(inner, i, cells.dot("has")(round, i), number);
  };
  eachCell(finish, ownProduct, cells, {compute, store}, [&] { epilogue_.declare(inner, "Staged::kCount"); });
  finish.finishFunction({"What follows the sum, for the calling thread's cells."});

  If choice = {staged.dot("isWhole")(), {callOn(finish, staged.dot("whole")())}, {finish.call()}};
  if (contraction_.addsZeros)
    choice = {staged.dot("anyInDoubt")(isFalse(isNegativeZero(contraction_.initial)) ? "false" : "true"),
              {callOn(finish, staged.dot("rechecked")())},
              {choice}};
  writer.add(std::move(choice));
  routine.finishKernel(launch_.nest.site(), "Sums::kThreads, Sums::kBlocks", describe(launch_, host_.plan));
}

void TileKernel::launch(Code choice) {
  const Code chosen = host_.writer.let("auto", "chosen", std::move(choice));
  if (contraction_.mapping == Mapping::Tensor)
    host_.writer.add(Perform{
        Code("requireTensorCores")(quoted(host_.plan.file), number(host_.plan.site.line), chosen.dot("kernel"))});
  host_.writer.add(routine.launch(contraction_.mapping, chosen.dot("kernel"), chosen.dot("grid"), chosen.dot("block")));
}

} // namespace systole
