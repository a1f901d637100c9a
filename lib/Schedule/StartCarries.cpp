// `sum = 0` before a reduction is a launch of one thread, whose store the reduction loads. The reduction can start from
// the 0 itself. So can each line of a scan or a wavefront.
#include "systole/Schedule/StartCarries.h"

#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

/// `users` counts what touches each temporary array.
void start(Carry &carry, Launch &before, const std::map<Expr, int> &users, bool alwaysEnds) {
  if (!carry.home || !carry.home->array.is(Op::Temporary))
    return;
  const Store home = *carry.home;
  std::vector<Store> &stores = before.nest.body.stores;
  const auto store = std::ranges::find(stores, home.array, &Store::array);
  const bool isOwn = users.at(home.array) == 2;
  if (std::ranges::count(stores, home.array, &Store::array) != 1 || store->bytes != home.bytes ||
      !isTrue(store->guard) || store->value->loads || (!alwaysEnds && !isOwn) ||
      std::ranges::count(collect(expressionsOf(before.nest.body), Op::Load), carry.initial) > 0)
    return;
  carry.initial = store->value;
  stores.erase(store);
  if (!alwaysEnds)
    carry.home.reset();
}

void startCarries(std::vector<Command> &commands, const std::map<Expr, int> &users) {
  for (size_t i = commands.size(); i-- > 0;) {
    if (auto *repeat = std::get_if<Repeat>(&commands[i]))
      startCarries(repeat->commands, users);
    auto *launch = std::get_if<Launch>(&commands[i]), *before = i > 0 ? std::get_if<Launch>(&commands[i - 1]) : nullptr;
    if (!launch || !before || before->when != launch->when || before->mapping() != Mapping::Parallel ||
        before->reduction)
      continue;
    std::vector<Carry> none;
    for (Carry &carry : launch->reduction && before->nest.loops.empty() ? launch->reduction->carries : none)
      start(carry, *before, users, true);
    auto *scan = launch->as<Scan>();
    auto *front = launch->as<Wavefront>();
    Launch starter = *before;
    if (std::ranges::is_permutation(before->nest.counters(), launch->threadAxes))
      for (Carry &carry : scan ? scan->accumulation.carries : front ? front->carries : none)
        start(carry, *before, users, false);
    std::erase_if(starter.nest.body.stores, [&](const Store &store) {
      return std::ranges::count(before->nest.body.stores, store.array, &Store::array) > 0;
    });
    if (!starter.nest.body.stores.empty())
      launch->starters = {std::move(starter)};
    if (before->nest.body.stores.empty())
      commands.erase(commands.begin() + static_cast<std::ptrdiff_t>(--i));
  }
}

} // namespace

void startCarries(Plan &plan) {
  std::map<Expr, int> users;
  forEachLaunch(plan.commands, [&](const Launch &launch) {
    std::vector<Expr> roots = expressionsOf(launch.nest.body);
    if (launch.reduction)
      std::ranges::copy(expressionsOf(*launch.reduction), std::back_inserter(roots));
    for (const Expr array : collect(roots, Op::Temporary))
      ++users[array];
  });
  for (const LiveOutPlan &planned : plan.liveOuts)
    ++users[planned.slot];
  startCarries(plan.commands, users);
}

} // namespace systole
