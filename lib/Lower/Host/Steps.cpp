// What the launcher of a step of a loop on the host tells the runtime, so that its calls may be put off and merged.
#include "Routine.h"
#include "systole/Kernel/Emit.h"

#include <algorithm>

namespace systole {
namespace {

void describeGrid(Host &host, const HostLoop::Grid &grid) {
  const auto listOf = [](const HostLoop::Grid::Margin &margin) {
    std::vector<Code> axes;
    for (const auto [before, after] : margin)
      axes.push_back(braces({number(before), number(after)}));
    return braces(axes);
  };
  const auto give = [&](Expr param, const char *type, const Code &value) {
    host.writer.bind(param, host.writer.let(type, param->name, value));
  };
  for (const auto &[given, source, next, cellBytes, read, written] : grid.arrays)
    give(given, "auto",
         host.call.dot("gridArray")(host.evaluate(source), labelled("next", host.evaluate(next)),
                                    labelled("cellBytes", cellBytes), labelled("read", listOf(read)),
                                    labelled("written", listOf(written))));
  for (int i = 0; const HostLoop::Grid::Axis &axis : grid.axes) {
    give(axis.givenEnd, "Index",
         host.call.dot("gridEnd")(labelled("axis", i), labelled("first", host.evaluate(axis.first)),
                                  host.evaluate(axis.end)));
    for (const auto &[source, given] : axis.extents)
      give(given, "Index", host.call.dot("gridExtent")(labelled("axis", i), host.evaluate(source)));
    ++i;
  }
  std::vector<Code> values;
  values.reserve(grid.values.size());
  for (const Expr value : grid.values)
    values.push_back(value.is(Op::Constant) ? labelled("code", host.evaluate(value)) : host.evaluate(value));
  host.writer.add(Perform{host.call.dot("needsOnAllRanks")(braces(values))});
}

} // namespace

void countSteps(Host &host, const std::vector<Expr> &fields) {
  HostLoop loop = host.plan.hostLoop.value();
  // A later pass has taken sizes in memory for invariants.
  const auto isKnown = [&](Expr field) {
    return std::ranges::any_of(host.plan.hostLoop->inputs, [&](const HostLoop::Input &input) {
      return std::ranges::count(collect(input.now, Op::Field), field) > 0;
    });
  };
  for (const Expr field : fields)
    if (!isKnown(field))
      loop.inputs.push_back({field, field});

  std::vector<Code> again = {kThisLauncher}, now, next;
  for (const Parameter &parameter : host.program.launcher.parameters)
    again.emplace_back(parameter.name);
  for (const HostLoop::Input &input : loop.inputs) {
    now.push_back(host.evaluate(input.now));
    next.push_back(host.evaluate(input.next));
  }
  std::vector<Code> arguments = {Code("replayOf").with(again), labelled("now", braces(now)),
                                 labelled("next", braces(next))};
  const auto *repeat = host.plan.commands.size() == 1 ? std::get_if<Repeat>(host.plan.commands.data()) : nullptr;
  if (loop.looksAhead && repeat && repeat->fusion) {
    int period = 1;
    for (const Ring &ring : repeat->rings)
      period = std::max(period, static_cast<int>(ring.roles.size()));
    arguments.push_back(labelled("ahead", std::max(repeat->fusion->depths[0] + repeat->fusion->trailingSteps, period)));
    arguments.push_back(labelled("warmUp", period));
  }
  host.writer.bind(loop.steps, host.writer.let("int", "steps", host.call.dot("steps").with(arguments)));
  for (const auto &[array, value] : loop.series)
    host.writer.bind(array,
                     host.writer.let("auto", array->name,
                                     host.call.dot(instance("series", value.type()).text)(host.evaluate(value))));
  if (loop.grid)
    describeGrid(host, *loop.grid);
}

} // namespace systole
