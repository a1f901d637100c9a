// What a cell depends on grows by a sweep's reach in every step. A wall adds its own only once: after `f[0] = f[1]` has
// taken a chain of reads from cell 0 to cell 1, coming back for it again gains nothing.
#include "Patches.h"

#include "Domains.h"
#include "systole/IR/Build.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace systole {
namespace {

constexpr std::int64_t kThickestWall = 4;

using Walls = std::map<std::pair<size_t, std::pair<Expr, Expr>>, Reach>; // by axis and side, what each can add

/// Moves to `walls` the part of a reach that is across the update's thickness.
Cone withoutWalls(Cone reach, const Sides &domain, Walls &walls) {
  for (size_t axis = 0; axis < domain.size(); ++axis) {
    const auto thickness = toPolynomial(domain[axis].second - domain[axis].first, 64).asConstant();
    if (!thickness || *thickness < 1 || *thickness > kThickestWall)
      continue;
    const int more = static_cast<int>(*thickness) - 1;
    const Reach own = std::exchange(reach.at(axis), {});
    walls[{axis, domain[axis]}].include({own.min < 0 ? own.min - more : 0, own.max > 0 ? own.max + more : 0});
  }
  return reach;
}

void placeBarriers(std::vector<PlacedUpdate> &updates) {
  const auto writesFor = [](const PlacedUpdate &writer, const PlacedUpdate &other) {
    return std::ranges::any_of(writer.update.body.stores, [&](const Store &store) {
      return other.reads.contains(store.array) ||
             std::ranges::count(other.update.body.stores, store.array, &Store::array) > 0;
    });
  };
  auto since = updates.begin();
  for (auto update = updates.begin(); update != updates.end(); ++update) {
    update->update.waits = std::any_of(since, update, [&](const PlacedUpdate &earlier) {
      return earlier.phase != update->phase && (writesFor(earlier, *update) || writesFor(*update, earlier));
    });
    since = update->update.waits ? update : since;
  }
}

Sides boxAroundAccesses(const std::vector<PlacedUpdate> &updates) {
  Sides sides;
  for (size_t axis = 0; axis < updates.front().update.domain.size(); ++axis) {
    Extremum first(Op::Min), end(Op::Max);
    for (const PlacedUpdate &placed : updates) {
      Reach reach;
      for (const auto &[array, cone] : placed.reads)
        reach.include(cone.at(axis));
      first.add(placed.update.domain[axis].first + index(reach.min));
      end.add(placed.update.domain[axis].second + index(reach.max));
    }
    sides.emplace_back(first.value(), end.value());
  }
  return sides;
}

} // namespace

std::map<Expr, Cone> addUpdates(Rim &rim, std::vector<PlacedUpdate> updates, const std::set<Expr> &results,
                                bool repeats) {
  rim.touched = boxAroundAccesses(updates);
  std::map<Expr, Cone> needed;
  for (const Expr array : results)
    needed[array] = {};
  Walls walls;
  std::vector<PlacedUpdate> kept;
  for (PlacedUpdate &placed : updates | std::views::reverse) {
    Update &update = placed.update;
    std::erase_if(update.body.stores, [&](const Store &store) { return !needed.contains(store.array); });
    if (update.body.stores.empty() && update.body.terms.empty())
      continue;
    for (const Store &store : update.body.stores)
      update.later.include(needed.at(store.array));
    for (const Expr read : collect(expressionsOf(update.body), Op::Load)) {
      const Cone reach = placed.reads.contains(read[0]) ? placed.reads.at(read[0]) : Cone{};
      needed[read[0]].include(update.later + (update.list ? Cone{}
                                              : repeats   ? withoutWalls(reach, update.domain, walls)
                                                          : reach));
    }
    // A patch leaves out the entries that stick out of it, so it goes wrong that far in.
    for (const Axis axis : update.list ? std::span<const Axis>(kAxes) : std::span<const Axis>()) {
      const int width = update.list->spread.at(axis).width() - 1;
      rim.walls.at(axis) = rim.walls.at(axis) + Reach{-width, width};
    }
    kept.insert(kept.begin(), std::move(placed));
  }
  for (const auto &[array, cone] : needed)
    rim.step.include(cone);
  for (const auto &[wall, reach] : walls)
    rim.walls.at(wall.first) = rim.walls.at(wall.first) + reach;
  placeBarriers(kept);
  std::ranges::transform(kept, std::back_inserter(rim.updates), &PlacedUpdate::update);
  return needed;
}

} // namespace systole
