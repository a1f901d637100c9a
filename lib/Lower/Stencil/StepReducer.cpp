#include "StepReducer.h"

#include "Reduction.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {

StepReducer::StepReducer(Host &host, const Fusion &fusion, const Repeat &loop)
    : host_(host), fusion_(fusion), loop_(loop.loop), totalling_(host.writer.name("totalling")),
      log_(host.writer.name("results")) {
  if (!fusion.totals.parts.empty())
    record_ = declarePartialResult(host, fusion.totals);
  for (const LiveOutPlan &planned : host.plan.liveOuts)
    if (planned.slot && host.plan.hostLoop && host.plan.hostLoop->looksAhead)
      results_.push_back(planned.liveOut.value);
}

void StepReducer::declare(const Code &depth, const Code &march, const std::optional<Code> &rim) const {
  std::vector<Code> arguments = {host_.call, depth, march};
  if (rim)
    arguments.push_back(*rim);
  if (!fusion_.totals.parts.empty())
    host_.writer.add(Declare{fmt::format("const StepTotalling<{}>", type()), totalling_.text, {}, {}, arguments});
  if (!results_.empty())
    host_.writer.add(
        Declare{"const ResultLog", log_.text, {}, {}, {host_.call, depth, labelled("results", std::ssize(results_))}});
}

Code StepReducer::passTo(Routine &kernel, const char *method) const {
  return kernel.addParameter(fmt::format("const StepTally<{}>", type()), "tally", totalling_.dot(method)());
}

void StepReducer::finishStep(Writer &writer, const Code &step, const std::optional<Code> &tally,
                             const Code &log) const {
  if (tally)
    bindParts(writer, fusion_.totals, record_, writer.let(type(), "totals", tally->dot("total")(step)));
  for (const Launch &scalar : fusion_.scalars) {
    // In a block of its own, since what follows reads the same elements again.
    Block block = writer.nested([&] {
      Evaluator evaluate(writer, host_.plan, expressionsOf(scalar.nest.body));
      evaluate.when(scalar.when, [&] {
        scalar.reduction ? storeCarries(writer, host_.plan, *scalar.reduction)
                         : evaluate.store(scalar.nest.body.stores);
      });
    });
    writer.add(If{"true", std::move(block), {}});
  }
  const Code first = results_.size() == 1 ? step : infix(step, "*", number(std::ssize(results_)));
  for (int i = 0; const Expr result : results_)
    writer.add(
        Perform{Code("keepResult")(plus(infix(log, "+", first), i++), Evaluator(writer, host_.plan, {})(result))});
}

void StepReducer::finish(const Code &firstStep, const Code &depth) {
  Routine kernel(host_, "_finish_steps");
  Writer &writer = kernel.writer();
  std::vector<Expr> roots = results_;
  for (const Launch &scalar : fusion_.scalars) {
    std::ranges::copy(scalar.reduction ? expressionsOf(*scalar.reduction) : expressionsOf(scalar.nest.body),
                      std::back_inserter(roots));
    roots.push_back(scalar.when);
  }
  const std::optional<Code> tally =
      fusion_.totals.parts.empty() ? std::nullopt : std::optional(passTo(kernel, "ofMarch"));
  kernel.importFromHost(roots, {loop_.counter});
  const Code first = kernel.addParameter("Index", "first_step", firstStep),
             steps = kernel.addParameter("int", "steps", depth);
  const Code log = results_.empty() ? Code() : kernel.addParameter("uint64_t *", "results", log_.dot("device")());
  if (tally)
    writer.add(onlyIf(prefix("!", tally->dot("finish")()), Leave{"return"}));

  const std::string step = writer.name("step");
  Block body = writer.nested([&] {
    writer.bind(loop_.counter, writer.let(variableTypeOf(loop_.counter.type()), loop_.counter->name,
                                          infix(first, loop_.descending ? "-" : "+", step)));
    finishStep(writer, step, tally, log);
  });
  writer.add(For{Declare{"int", step, "0"}, infix(step, "<", steps), prefix("++", step), kUnrollAsUsual, body});
  const char *threads = tally ? "kFinishingThreads" : "1";
  kernel.finishKernel(fusion_.scalars[0].nest.site(), threads,
                      {"Combines the totals of the warps, and does the algebra of each step of a pass."});
  host_.writer.add(kernel.launch(Mapping::Systolic, kernel.kernel(), "1", threads));
  if (!results_.empty())
    host_.writer.add(onlyIf(host_.call.dot("looksAhead")(), Leave{"return", host_.call.dot("finishAhead")(log_)}));
}

} // namespace systole
