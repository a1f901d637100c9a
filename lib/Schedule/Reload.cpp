#include "Reload.h"

#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

Reach reachAlong(Expr tap, Axis axis) { return reachOf(tap[axis]).value_or(Reach{}); }

/// Fits an input's window to these taps.
void fitTo(Input &input, const std::vector<Expr> &taps) {
  std::optional<Reach> shuffled;
  for (const Expr tap : taps) {
    for (const Axis axis : {kLane, kMarch, kMiddle})
      tap == taps[0] ? void(input.reach.at(axis) = reachAlong(tap, axis))
                     : input.reach.at(axis).include(reachAlong(tap, axis));
    if (reachAlong(tap, kLane).min < 0 || reachAlong(tap, kLane).max >= input.rate)
      (shuffled ? *shuffled : shuffled.emplace(reachAlong(tap, kMiddle))).include(reachAlong(tap, kMiddle));
  }
  input.shuffledRows = shuffled.value_or(Reach{input.reach[kMiddle].min, input.reach[kMiddle].min});
}

} // namespace

std::optional<Dataflow> reloadPlanes(const Dataflow &dataflow, const Schedule &schedule) {
  Dataflow split = dataflow;
  Substitution moved;
  for (size_t i = 0; i < dataflow.inputs.size(); ++i) {
    std::vector<Expr> axial, planar;
    for (const Expr tap : collect(expressionsOf(dataflow), Op::Tap))
      if (tap->value == static_cast<std::int64_t>(i))
        (isFalse(tap[kLane]) && isFalse(tap[kMiddle]) ? axial : planar).push_back(tap);
    const auto inPlane = [&](Expr tap) { return tap[kMarch].is(Op::Constant) && tap[kMarch] == planar[0][kMarch]; };
    if (schedule.inputs[i].held < 2 || dataflow.inputs[i].reach[kMiddle].width() == 1 || axial.empty() ||
        planar.empty() || !std::ranges::all_of(planar, inPlane))
      continue;
    for (const Expr tap : planar)
      moved[tap] = named(intern(Op::Tap, tap.type(), tap->operands, std::ssize(split.inputs), tap->text), tap->name);
    fitTo(split.inputs[i], axial);
    fitTo(split.inputs.emplace_back(dataflow.inputs[i]), planar);
  }
  Rewriter move = substituter(moved);
  for (Output &output : split.outputs)
    std::ranges::transform(output.values, output.values.begin(), std::ref(move));
  for (Store &store : split.stores)
    store.value = move(store.value), store.guard = move(store.guard);
  std::ranges::transform(split.terms, split.terms.begin(), std::ref(move));
  return moved.empty() ? std::nullopt : std::optional(split);
}

} // namespace systole
