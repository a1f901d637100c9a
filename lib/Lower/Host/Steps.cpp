// What the launcher of a step of a loop on the host tells the runtime, so that its calls may be put off and merged.
#include "Routine.h"
#include "systole/Kernel/Emit.h"

#include <algorithm>

namespace systole {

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
}

} // namespace systole
