#include "Choices.h"

#include <fmt/format.h>

#include <cmath>
#include <span>

namespace systole {

Code planOf(const Alternative &alternative) {
  static constexpr std::array kKinds = {"Plan::Fused", "Plan::Stationary", "Plan::Sweeps", "Plan::Parallel"};
  std::vector<Code> members = {kKinds.at(alternative.kind), labelled("cost", fmt::format("{:.1f}", alternative.cost)),
                               labelled("latency", std::llround(alternative.latency / 100) * 100)};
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

Code choose(Host &host, const Code &leg, const Code &cells, const Alternatives &alternatives) {
  std::vector<Code> plans;
  std::ranges::transform(alternatives, std::back_inserter(plans), planOf);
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
