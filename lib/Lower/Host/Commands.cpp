// The launcher's launches, in order, with the loops and the choices around them.
#include "Choices.h"
#include "Reduction.h"
#include "Stencil/Pass.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Text.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

void lowerAlgorithm(Host &host, const Launch &launch) {
  if (const auto *contraction = launch.as<Contraction>())
    lowerContraction(host, launch, *contraction);
  else if (const auto *scan = launch.as<Scan>())
    lowerScan(host, launch, *scan);
  else if (const auto *front = launch.as<Wavefront>())
    lowerWavefront(host, launch, *front);
  else if (const auto *systolic = launch.as<Systolic>())
    (systolic->graph.halo == Halo::Packed ? lowerPacked : lowerSystolic)(host, launch, systolic->graph,
                                                                         systolic->schedule);
  else if (const auto *scatter = launch.as<Scatter>())
    scatter->changes.empty() ? lowerScatter(host, launch, *scatter) : lowerHistogram(host, launch, scatter->changes);
  else
    lowerParallel(host, launch);
}

void lowerAlternatives(Host &host, const Launch &launch, const Code &leg) {
  std::vector<Expr> axes = launch.threadAxes;
  Code length;
  if (!launch.is<Systolic>()) {
    Expr cells = index(1);
    for (const NestLoop &loop : launch.nest.loops)
      if (loop.serial)
        axes.push_back(loop.counter), cells = cells * lengthOf(loop);
    length = host.writer.let("double", "line_length", host.evaluate(binary(Op::Max, cells, index(1))));
  }
  const Code chosen = choose(host, leg, cellsOf(host.evaluate, axes), launch.alternatives, length);
  const Launch *const next = host.afterReduction;
  If choice = {infix(chosen, "==", "0"), host.writer.nested([&] { lowerAlgorithm(host, launch); }), {}};
  host.afterReduction = next;
  asAlternative(host, [&] {
    choice.otherwise = host.writer.nested([&] {
      for (const Launch &starter : launch.starters)
        lowerParallel(host, starter);
      lowerParallel(host, withThreadForEachCell(launch));
    });
  });
  host.writer.add(std::move(choice));
}

void lowerCommand(Host &host, const Launch &launch) {
  host.evaluate.when(launch.when, [&] {
    if (!launch.inspected.empty() && !launch.isSurveyed)
      lowerInspector(host, {launch, launch.nest.site(), launch.is<Scatter>()});
    if (launch.alternatives.empty())
      return lowerAlgorithm(host, launch);
    withLeg(host, [&](const Code &leg) { lowerAlternatives(host, launch, leg); });
  });
}

void lowerSideBySide(Host &host, const Launch &first, const Launch &second) {
  Block both = host.writer.nested([&] {
    const Code beside =
        host.writer.declare({"Beside", "beside", {}, {}, {quoted(host.plan.file), number(host.plan.site.line)}});
    lowerCommand(host, first);
    host.writer.add(Perform{beside.dot("enter")()});
    // Its workspaces must end on the stream that they began on.
    host.writer.add(If{"true", host.writer.nested([&] { lowerCommand(host, second); }), {}});
    host.writer.add(Perform{beside.dot("join")()});
  });
  host.writer.add(If{"true", std::move(both), {}});
}

void lowerCommand(Host &host, const Pipeline &pipeline) {
  const Fusion &fusion = pipeline.fusion;
  const Code test =
      conjunction(conjunction(mayRewrite(host, fusion), host.evaluate(fusion.applies)), reserveAsides(host, fusion));
  const auto fuseIf = [&](const Code &fuses) {
    Block fused = host.writer.nested([&] { lowerPipeline(host, fusion); });
    host.writer.add(If{fuses, std::move(fused), host.writer.nested([&] { lowerCommands(host, pipeline.commands); })});
  };
  if (fusion.alternatives.empty())
    return test == "true" ? lowerPipeline(host, fusion) : fuseIf(test);
  withLeg(host, [&](const Code &leg) {
    host.writer.when(test, [&] {
      host.writer.add(Perform{choose(host, leg, cellsOf(host.evaluate, fusion.rim.touched), fusion.alternatives)});
    });
    fuseIf(infix(leg.dot("plan")().dot("kind"), "==", "Plan::Fused"));
  });
}

void lowerSweeps(Host &host, Expr counter, const Launch &launch, const Wavefront &wavefront) {
  host.evaluate.when(launch.when, [&] {
    const std::string left = host.writer.name("left");
    const Code max = number(wavefront.sweeps), all = host.evaluate(collectTerms(counter[1] - counter[0]));
    host.writer.add(For{Declare{"Index", left, all}, infix(left, ">", "0"), infix(left, "-=", max), kUnrollAsUsual,
                        host.writer.nested([&] {
                          if (!launch.inspected.empty())
                            lowerInspector(host, {launch, launch.nest.site(), launch.is<Scatter>()});
                          lowerWavefront(host, launch, wavefront, Code("int")(Code("min")(left, max)));
                        })});
  });
}

void lowerCommand(Host &host, const Repeat &repeat) {
  const auto *only = std::get_if<Launch>(repeat.commands.data());
  if (const auto *front = only ? only->as<Wavefront>() : nullptr; front && front->sweeps > 1)
    return lowerSweeps(host, repeat.loop.counter, *only, *front);
  std::vector<Code> rings;
  for (const Ring &ring : repeat.rings) {
    std::vector<Code> members;
    std::ranges::transform(ring.arrays, std::back_inserter(members),
                           [&](Expr array) { return prefix("&", host.arrays.at(array)); });
    rings.push_back(host.writer.declare({fmt::format("Ring<{}>", members.size()), "ring", braces({braces(members)})}));
    for (size_t role = 0; role < ring.roles.size(); ++role)
      host.arrays[ring.roles[role]] = rings.back()[std::to_string(role)];
  }
  const auto sweep = [&](Evaluator::Trips trips) {
    const auto iterate = [&] {
      lowerCommands(host, repeat.commands);
      for (const Code &ring : rings)
        host.writer.add(Perform{ring.dot("turn")("1")});
    };
    host.evaluate.loop(repeat.loop.counter, repeat.loop.descending, kUnrollAsUsual, iterate, "true", trips);
  };
  if (!repeat.fusion)
    return sweep({});

  TimeLoop loop = {repeat, rings, host.writer.declare({"Index", "done", "0"}), {}};
  const auto runLeg = [&] {
    const auto tripOf = [&](const char *name, Code code) {
      const Expr trip = fresh(Op::Param, Type::I64, name);
      host.writer.bind(trip, std::move(code));
      return trip;
    };
    lowerPasses(host, loop, *repeat.fusion);
    if (host.plan.hostLoop && host.plan.hostLoop->looksAhead)
      host.writer.add(onlyIf(host.call.dot("looksAhead")(), Leave{"return", host.call.dot("finish")()}));
    sweep({tripOf("done", loop.done), loop.leg ? tripOf("end", loop.leg->dot("end")()) : Expr()});
  };
  if (repeat.fusion->alternatives.empty())
    return runLeg();
  const Code all = host.evaluate(collectTerms(repeat.loop.counter[1] - repeat.loop.counter[0]));
  Block body = host.writer.nested([&] {
    loop.leg = host.writer.declare({"Leg", "leg", {}, {}, {host.call, loop.done, all}});
    runLeg();
    host.writer.add(Assign{loop.done, loop.leg->dot("end")()});
  });
  host.writer.add(For{std::nullopt, infix(loop.done, "<", all), {}, kUnrollAsUsual, std::move(body)});
}

} // namespace

void lowerCommands(Host &host, const std::vector<Command> &commands) {
  for (size_t i = 0; i < commands.size(); ++i) {
    host.writer.paragraph();
    if (const std::vector<const Launch *> parts = partsFrom(commands, i); !parts.empty()) {
      lowerParts(host, parts);
      i += parts.size() - 1;
      continue;
    }
    const Command::variant &command = commands[i];
    if (i + 1 < commands.size() && finishesWith(commands[i], commands[i + 1]))
      host.afterReduction = &std::get<Launch>(commands[++i]);
    else if (const auto *next = i + 1 < commands.size() ? std::get_if<Launch>(&commands[i + 1]) : nullptr;
             next && next->isBeside) {
      lowerSideBySide(host, std::get<Launch>(commands[i++]), *next);
      continue;
    }
    std::visit([&](const auto &kind) { lowerCommand(host, kind); }, command);
  }
}

} // namespace systole
