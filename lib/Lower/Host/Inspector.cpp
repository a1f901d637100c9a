// A kernel that makes a nest's loads but not its stores, to find out which part of an array the data leads it to.
#include "Routine.h"

#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace systole {
namespace {

/// The loads whose values decide whether or where later ones are made.
std::vector<Expr> steeringLoads(const std::vector<Expr> &roots) {
  std::vector<Expr> places;
  for (const Expr read : collect(roots, Op::Load))
    places.insert(places.end(), {read[1], read[2]});
  for (const Expr fold : collect(roots, Op::Fold))
    places.insert(places.end(), {fold[0], fold[1]});
  return collect(collect(places, Op::Carried).empty() ? places : roots, Op::Load);
}

} // namespace

void lowerInspector(Host &host, Survey survey) {
  Launch &launch = survey.launch;
  if (const auto *scatter = launch.as<Scatter>())
    launch.nest.body.terms = scatter->places;
  if (launch.is<Scan, Wavefront>()) { // Without the stores, nothing orders the cells.
    for (NestLoop &loop : launch.nest.loops)
      if (std::exchange(loop.serial, false))
        launch.threadAxes.insert(launch.threadAxes.begin(), loop.counter);
  }
  const std::string type = fmt::format("Cells<{}>", std::max<size_t>(launch.threadAxes.size(), 1));
  const Code all = host.writer.let(type, "cells", cellsOf(host.evaluate, launch.threadAxes));

  Routine kernel(host, "_survey");
  Writer &writer = kernel.writer();
  const Code cells = kernel.addParameter("const " + type, "cells", all);
  const std::vector<Expr> roots = expressionsOf(launch), steering = steeringLoads(roots);
  kernel.importFromHost(roots, launch.nest.counters());
  std::map<Expr, Code> inspectors;
  std::vector<Code> arrays;
  for (const Expr array : launch.inspected) {
    const Code probe = kernel.addParameter("Probe", array->name + "_probe", host.arrays.at(array).dot("probe")());
    inspectors[array] = writer.declare({"Surveyor", array->name + "_surveyor", {}, {}, {probe}});
    arrays.push_back(prefix("&", host.arrays.at(array)));
  }

  const std::string number = writer.name("number");
  Block body = writer.nested([&] {
    kernel.bindCell(launch.threadAxes, writer.let("auto", "cell", cells[number]));
    const Code lost = writer.declare({"bool", "lost", "false"});
    Dialect dialect;
    dialect.permission = [&](const std::vector<Expr> &) { return prefix("!", lost); };
    dialect.probe = [&](Expr read, const Code &guard, const std::function<Code()> &bytes) -> std::optional<Code> {
      if (!inspectors.contains(read[0]))
        return std::nullopt;
      return inspectors.at(read[0]).dot(instance("read", read.type()).text)(
          guard, bytes(), std::ranges::binary_search(steering, read) ? "true" : "false", lost);
    };
    dialect.unrollsOuterFolds = dialect.branches = false;
    Evaluator evaluate(writer, host.plan, roots, dialect);
    inCell(evaluate, launch, [&] {
      for (const Expr e : expressionsOf(launch.nest.body))
        if (e.is(Op::Load)) // Its code has a discard of its own.
          evaluate(e);
        else if (e->loads)
          writer.add(Perform{Code("discard")(evaluate(e))});
    });
  });
  writer.add(For{Declare{"Index", number,
                         infix(infix(Code("blockIdx").dot("x"), "*", "kSurveyBlock"), "+", Code("threadIdx").dot("x"))},
                 infix(number, "<", cells.dot("count")()),
                 infix(number, "+=", infix(Code("gridDim").dot("x"), "*", "kSurveyBlock")), kUnrollAsUsual,
                 std::move(body)});

  kernel.finishKernel(survey.site, "kSurveyBlock",
                      {"Makes the nest's loads but not its stores, to find out which elements it touches."});
  Block round = {kernel.launch(Mapping::Parallel, kernel.kernel(), Code("surveyGrid")(all), "kSurveyBlock")};
  const Code stores = labelled("findsStores", survey.isOfScatter ? "true" : "false");
  host.writer.add(
      For{std::nullopt, host.call.dot("survey")(braces(arrays), stores), {}, kUnrollAsUsual, std::move(round)});
  host.writer.add(onlyIf(host.call.dot("failed")(), Leave{"return", "0"}));
}

} // namespace systole
