#include "StationaryTiles.h"

#include "Cost.h"
#include "Fuse.h"
#include "Graph.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>
#include <numeric>

namespace systole {
namespace {

constexpr int kThreads = stationaryThreads(1, 0);
constexpr int kSmallerBy = 3;

class TileChooser {
public:
  TileChooser(const Fusion &fusion, const Plan &plan, int depth)
      : rim_(fusion.rim), axes_(fusion.graph.axes.size()), target_(*plan.target), depth_(depth) {
    for (const Update &update : rim_.updates) {
      const double work = instructionsOf(expressionsOf(update.body), plan) +
                          target_.march.perTerm * static_cast<double>(update.body.terms.size());
      unrolled_ += work + 1;
      // Most warps pass a wall by, and the others skip most of their cells.
      executed_ += std::ranges::count(rim_.avoided, update.domain) > 0 ? 1 : work + 1;
    }
  }

  /// What registers and the instruction cache allow each thread.
  int maxCells() const {
    constexpr int kMaxInstructions = 2500, kMaskBits = 32;
    int registers = 0;
    for (const Buffer &buffer : rim_.buffers)
      registers += registersOf(buffer.type);
    return std::min({registersFor(kThreads / target_.lanes, target_) / 2 / registers, kMaskBits,
                     static_cast<int>(kMaxInstructions / unrolled_)});
  }

  /// The one with the least halo. Nothing if even that would be mostly halo.
  std::optional<Alternative> tileOf(int maxCells) const {
    constexpr double kLeastStored = 0.25;
    constexpr int kLongestSide = 15;
    std::vector<int> best;
    for (int x = 1; x <= kLongestSide; x += 2)
      for (int y = 1; y <= (axes_ > 1 ? kLongestSide : 1); ++y)
        for (int z = 1; z <= (axes_ > 2 ? kLongestSide : 1) && x * y * z <= maxCells; ++z) {
          std::vector<int> cells = {x, y, z};
          cells.resize(axes_);
          if (fits(cells) && storedShare(cells) >= (best.empty() ? kLeastStored : storedShare(best)))
            best = cells;
        }
    if (best.empty())
      return std::nullopt;
    return Alternative{.kind = Alternative::Stationary, .cost = costOf(best), .cells = best};
  }

private:
  bool fits(const std::vector<int> &cells) const {
    constexpr int kPadding = 8;
    std::int64_t all = 1, margin = 0;
    for (size_t axis = 0; axis < axes_; ++axis) {
      margin += rim_.step.radius() * all;
      all *= std::int64_t{cells[axis]} * stationaryThreads(axes_, axis);
    }
    return (all + 2 * margin + kPadding) * rim_.cellBytes() <= target_.sharedBytesPerBlock - kSharedBytesForTables;
  }

  double storedShare(const std::vector<int> &cells) const {
    double share = 1;
    for (size_t axis = 0; axis < axes_; ++axis) {
      const double halo = depth_ * (rim_.step.at(axis).width() - 1) + 2 * (rim_.walls.at(axis).width() - 1);
      share *= std::max(1 - (halo + 1) / (cells[axis] * stationaryThreads(axes_, axis)), 0.0);
    }
    return share;
  }

  double costOf(const std::vector<int> &cells) const {
    constexpr double kForEachUpdate = 40; // to work out its mask, and wait
    double exchanged = 0;
    for (size_t axis = 0; axis < axes_; ++axis)
      exchanged += 2.0 * (rim_.step.at(axis).width() - 1) / cells[axis];
    const double own = std::accumulate(cells.begin(), cells.end(), 1, std::multiplies());
    const auto fields = static_cast<double>(rim_.buffers.size() + 1) / 2;
    return executed_ + exchanged * fields + kForEachUpdate * static_cast<double>(rim_.updates.size()) / own;
  }

  const Rim &rim_;
  size_t axes_;
  const Target &target_;
  int depth_;
  double unrolled_ = 0, executed_ = 0; // instructions for each cell
};

/// Every depth, unless only some can do without a second copy of an array.
void chooseDepths(Alternatives &alternatives, const Rim &rim, const Repeat &loop) {
  int period = 1;
  for (const Ring &ring : loop.rings)
    period = std::lcm(period, static_cast<int>(ring.roles.size()));
  alternatives.firstDepth = 2, alternatives.depthStride = 1;
  for (int depth = period + 1; depth >= 2; --depth)
    if (!needsMirror(rim, loop, depth))
      alternatives.firstDepth = depth, alternatives.depthStride = period;
}

} // namespace

void offerStationaryTiles(Fusion &fusion, const Repeat &loop, const Plan &plan) {
  const Rim &rim = fusion.rim;
  if (std::ranges::any_of(rim.updates, [](const Update &update) { return update.list.has_value(); }))
    return;
  chooseDepths(fusion.alternatives, rim, loop);
  const TileChooser chooser(fusion, plan, fusion.alternatives.firstDepth);
  const std::optional<Alternative> large = chooser.tileOf(chooser.maxCells());
  if (!large)
    return;
  fusion.alternatives.push_back(*large);
  if (fusion.graph.axes.size() > kMiddle || chooser.maxCells() < kSmallerBy * kSmallerBy) // It would be all halo.
    return;
  if (const auto small = chooser.tileOf(chooser.maxCells() / kSmallerBy); small && small->cells != large->cells)
    fusion.alternatives.push_back(*small);
}

} // namespace systole
