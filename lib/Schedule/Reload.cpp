#include "Reload.h"

#include <algorithm>

namespace systole {

std::optional<StageGraph> reloadPlanes(const StageGraph &graph, const Schedule &schedule) {
  StageGraph split = graph;
  Substitution moved;
  for (size_t i = 0; i < graph.stages.size(); ++i) {
    const Stage &stage = graph.stages[i];
    std::vector<Expr> axial, planar;
    for (const Expr tap : collect(expressionsOf(graph), Op::Tap))
      if (tap->value == static_cast<std::int64_t>(i))
        (isFalse(tap[kLane]) && isFalse(tap[kMiddle]) ? axial : planar).push_back(tap);
    const auto inPlane = [&](Expr tap) { return tap[kMarch].is(Op::Constant) && tap[kMarch] == planar[0][kMarch]; };
    if (stage.value || schedule.stages[i].held < 2 || stage.reach[kMiddle].width() == 1 || axial.empty() ||
        planar.empty() || !std::ranges::all_of(planar, inPlane))
      continue;
    split.stages.push_back(stage);
    for (const Expr tap : planar)
      moved[tap] = split.tap(split.stages.size() - 1, tap->operands);
  }
  if (moved.empty())
    return std::nullopt;
  Rewriter move = substituter(moved);
  rewriteAll(split, std::ref(move));
  normalise(split);
  return split;
}

} // namespace systole
