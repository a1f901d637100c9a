#include "systole/Schedule/SideBySide.h"

#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

struct Touches {
  std::set<Expr> all, written;

  explicit Touches(const Launch &launch) {
    for (const Expr read : collect(expressionsOf(launch.nest.body), Op::Load))
      all.insert(read[0]);
    for (const Store &store : launch.nest.body.stores)
      written.insert(store.array);
    for (const Carry &carry : launch.reduction ? launch.reduction->carries : std::vector<Carry>{})
      written.insert(carry.home.value_or(Store{}).array);
    all.insert(written.begin(), written.end());
  }

  bool disturbs(const Touches &other) const {
    return std::ranges::any_of(written, [&](Expr array) { return other.all.contains(array); });
  }
};

/// Forking and joining take the host about as long as a launch, which a kernel along one border does not earn back.
bool isLarge(const Launch &launch, size_t axes) {
  return launch.nest.loops.size() == axes && launch.inspected.empty() && !launch.part;
}

void place(std::vector<Command> &commands, size_t axes) {
  for (size_t i = 0; i < commands.size(); ++i) {
    if (auto *repeat = std::get_if<Repeat>(&commands[i]))
      place(repeat->commands, axes);
    auto *second = std::get_if<Launch>(&commands[i]), *first = i > 0 ? std::get_if<Launch>(&commands[i - 1]) : nullptr;
    if (!first || !second || first->isBeside || !isLarge(*first, axes) || !isLarge(*second, axes) ||
        first->is<Contraction>() || second->is<Contraction>())
      continue;
    const Touches a(*first), b(*second);
    second->isBeside = !a.disturbs(b) && !b.disturbs(a);
  }
}

} // namespace

void placeSideBySide(Plan &plan) {
  size_t axes = 1;
  forEachLaunch(plan.commands, [&](const Launch &launch) { axes = std::max(axes, launch.nest.loops.size()); });
  place(plan.commands, axes);
}

} // namespace systole
