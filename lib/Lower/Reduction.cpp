#include "Reduction.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace systole {

Expr lengthOf(const NestLoop &loop) {
  return binary(Op::Max, collectTerms(loop.counter[1] - loop.counter[0]), index(0));
}

Record declarePartialResult(Host &host, const Accumulation &accumulation) {
  Record record = {"What a run of cells adds up to. It starts as that of no cells.",
                   host.names.take(host.program.name + "_totals"),
                   {}};
  Names fields;
  for (const Accumulation::Part &part : accumulation.parts)
    record.fields.push_back({variableTypeOf(part.left.type()), fields.take(part.left->name), literal(part.identity)});
  host.program.records.push_back(record);

  Writer writer(host.names);
  const std::string a = writer.name("a"), b = writer.name("b"), type = "const " + record.name + " &";
  std::vector<Expr> roots;
  for (size_t i = 0; const Accumulation::Part &part : accumulation.parts) {
    writer.bind(part.left, Code(a).dot(record.fields[i].name));
    writer.bind(part.right, Code(b).dot(record.fields[i++].name));
    roots.push_back(part.combined);
  }
  Evaluator evaluate(writer, host.plan, roots);
  std::vector<Code> parts;
  std::ranges::transform(roots, std::back_inserter(parts), std::ref(evaluate));
  writer.add(Leave{"return", braces(parts)});
  host.program.functions.push_back(
      {{}, "static __device__ __forceinline__ " + record.name, "combine", {{type, a}, {type, b}}, writer.finish()});
  return record;
}

void bindParts(Writer &writer, const Accumulation &accumulation, const Record &record, const Code &totals) {
  for (size_t i = 0; i < accumulation.parts.size(); ++i)
    writer.bind(accumulation.parts[i].left, totals.dot(record.fields[i].name));
}

// In a block of its own, since what follows reads the same elements again.
void storeCarries(Writer &writer, const Plan &plan, const Accumulation &reduction) {
  Block block = writer.nested([&] {
    Evaluator evaluate(writer, plan, expressionsOf(reduction));
    std::vector<Store> stores;
    for (size_t i = 0; const Carry &carry : reduction.carries) {
      writer.bind(carry.self, writer.let(variableTypeOf(carry.self.type()), carry.self->name + "_before",
                                         evaluate.assigned(carry.initial)));
      stores.push_back(carry.storeHome(carry.self, reduction.after[i++]));
    }
    evaluate.store(stores);
  });
  writer.add(If{"true", std::move(block), {}});
}

Reducer::Reducer(Host &host, const Launch &launch, const Code &shape) : host_(host), launch_(launch) {
  if (!launch.reduction)
    return;
  record_ = declarePartialResult(host, *launch.reduction);
  totalling_ = host.writer.declare({fmt::format("const Totalling<{}>", record_.name),
                                    "totalling",
                                    {},
                                    {},
                                    {host.call, shape.dot("grid"), shape.dot("block")}});
}

void Reducer::start(Routine &kernel) {
  if (!launch_.reduction)
    return;
  tally_ = kernel.addParameter(fmt::format("const Tally<{}>", record_.name), "tally", totalling_.dot("tally")());
  kernel.writer().bind(Evaluator::totals(), totals_ = kernel.writer().declare({record_.name, "totals"}));
}

void Reducer::passTo(Routine &callee) const {
  if (launch_.reduction)
    callee.writer().bind(Evaluator::totals(), callee.addParameter(record_.name + " &", "totals", totals_));
}

void Reducer::leave(Writer &writer) const {
  if (launch_.reduction)
    writer.add(Perform{tally_.dot("add")(totals_)});
}

void Reducer::finish() {
  if (!launch_.reduction)
    return;
  const Accumulation &reduction = *launch_.reduction;
  const Launch *next = std::exchange(host_.afterReduction, nullptr);
  Routine kernel(host_, "_finish");
  Writer &writer = kernel.writer();
  std::vector<Expr> roots = expressionsOf(reduction);
  if (next)
    std::ranges::copy(expressionsOf(*next), std::back_inserter(roots));
  start(kernel);
  kernel.importFromHost(roots, {});
  writer.add(onlyIf(prefix("!", tally_.dot("finish")(totals_)), Leave{"return"}));
  bindParts(writer, reduction, record_, totals_);

  storeCarries(writer, host_.plan, reduction);
  if (next)
    Evaluator(writer, host_.plan, expressionsOf(*next)).store(next->nest.body.stores);
  kernel.finishKernel(launch_.nest.site(), "kFinishingThreads",
                      {next ? "Combines the totals of the warps, and does the algebra that follows."
                            : "Combines the totals of the warps."});
  host_.writer.add(kernel.launch(launch_.mapping(), kernel.kernel(), totalling_.dot("grid"), totalling_.dot("block")));
}

} // namespace systole
