#include "Choices.h"

#include <fmt/format.h>

#include <cmath>
#include <span>

namespace systole {

Code planOf(const Alternative &alternative, const Code &length) {
  static constexpr std::array kKinds = {"Plan::Fused", "Plan::Stationary", "Plan::Sweeps", "Plan::Parallel"};
  Code cost = fmt::format("{:.1f}", alternative.cost), latency = number(std::llround(alternative.latency / 100) * 100);
  if (alternative.costPerLine > 0)
    cost = infix(cost, "+", infix(fmt::format("{:.1f}", alternative.costPerLine), "/", length));
  if (alternative.latencyPerCell > 0)
    latency = infix(latency, "+", infix(fmt::format("{:.1f}", alternative.latencyPerCell), "*", length));
  std::vector<Code> members = {kKinds.at(alternative.kind), labelled("cost", cost), labelled("latency", latency)};
  if (alternative.depth > 1)
    members.push_back(labelled("depth", alternative.depth));
  return braces(members);
}

Code choose(Host &host, const Code &leg, const Code &cells, std::vector<Code> plans, bool isTimed) {
  const Code place = host.writer.declare({"static Place", "place"});
  std::vector<Code> arguments = {place, cells, braces(std::move(plans))};
  if (!isTimed)
    arguments.emplace_back("Timing::Predicted");
  return leg.dot("choose").with(arguments);
}

Code choose(Host &host, const Code &leg, const Code &cells, const Alternatives &alternatives, const Code &length) {
  std::vector<Code> plans;
  for (const Alternative &alternative : alternatives)
    plans.push_back(planOf(alternative, length));
  return choose(host, leg, cells, plans, alternatives.areTimed);
}

void withLeg(Host &host, const std::function<void(const Code &)> &action) {
  Block block = host.writer.nested([&] { action(host.writer.declare({"Leg", "leg", {}, {}, {host.call}})); });
  host.writer.add(If{"true", std::move(block), {}});
}

void asAlternative(Host &host, const Writer::Action &action) {
  const size_t before = host.program.functions.size();
  action();
  for (Function &function : std::span(host.program.functions).subspan(before))
    function.isAlternative = true;
}

} // namespace systole
