#include "systole/IR/Schedule.h"

#include "systole/IR/Polynomial.h"

namespace systole {
namespace {

constexpr int kWarpLanes = 32, kWidestAccess = 16;

} // namespace

int tripsOf(const Partial &partial) {
  return partial.isMoving ? static_cast<int>(tripsOf(partial.value[0]).value_or(1)) : 1;
}

int seamBytesOf(const StageGraph &graph, const Stage &stage, const Schedule &schedule) {
  constexpr int kBuffers = 2;
  const int rows = graph.halo == Halo::Recomputed ? stage.reach[kMiddle].width() - 1 : 0;
  return kBuffers * schedule.warps * rows * kWarpLanes * schedule.cells *
         std::max(bytesOf(stage.type), isHalf(stage.type) ? 2 : 4);
}

int borderWidthOf(const StageGraph &graph, const Schedule &schedule, Axis axis) {
  int width = 0;
  for (const Stage &stage : graph.stages)
    width = std::max({width, -stage.reach.at(axis).min, stage.reach.at(axis).max});
  while (axis == kLane && width > 0 && width < schedule.cells && schedule.cells % width != 0)
    ++width;
  return width;
}

int borderBytesOf(const StageGraph &graph, const Stage &stage, const Schedule &schedule) {
  if (!stage.hasBorder)
    return 0;
  const int inEnds = 2 * borderWidthOf(graph, schedule, kLane) * schedule.warps * schedule.middleRows;
  const int inRows = 2 * borderWidthOf(graph, schedule, kMiddle) * kWarpLanes * schedule.cells;
  return (copiedAhead(schedule) + 1) * ((inEnds + inRows) / 16 * 16 + 16) * bytesOf(stage.type); // as in BorderShape
}

int queueBytesOf(const StageGraph &graph, const Stage &stage, const Schedule &schedule) {
  if (graph.halo != Halo::Recomputed || stage.value || schedule.queue == 0 || bytesOf(stage.type) < 4 || stage.rate > 1)
    return 0;
  return (schedule.queue + 1) * schedule.warps * schedule.middleRows * kWarpLanes * schedule.cells *
         bytesOf(stage.type);
}

TileSize tileSizeOf(const StageGraph &graph, const Schedule &schedule) {
  if (graph.halo == Halo::Loaded)
    return {1, kWarpLanes * schedule.cells, schedule.middleRows};
  if (graph.halo == Halo::Packed) { // As in a wide image, where a warp is one group.
    const auto haloLanes = static_cast<int>(ceilDivide(graph.cone()[kLane].max, schedule.cells));
    return {schedule.cells, (kWarpLanes - haloLanes) * schedule.cells, schedule.warps};
  }
  TileSize tile = {1, kWarpLanes * schedule.cells, (graph.isSideBySide() ? 1 : schedule.warps) * schedule.middleRows};
  const auto align = [&](Type type) {
    tile.vector = std::max(tile.vector, std::min(schedule.cells & -schedule.cells, kWidestAccess / bytesOf(type)));
  };
  for (const Stage &stage : graph.stages) {
    if (!stage.value)
      align(stage.type);
    tile.stepBytes += seamBytesOf(graph, stage, schedule) + borderBytesOf(graph, stage, schedule);
    tile.queueBytes += queueBytesOf(graph, stage, schedule);
  }
  for (const Output &output : graph.outputs)
    align(output.type);
  const Cone cone = graph.cone();
  for (const int halo : {-cone[kLane].min, cone[kLane].max})
    tile.columns -= static_cast<int>(ceilDivide(std::int64_t{schedule.steps} * halo, tile.vector)) * tile.vector;
  tile.middleRows -= schedule.steps * (cone[kMiddle].width() - 1);
  return tile;
}

int windowRowsOf(const Stage &stage, const Schedule &schedule) {
  return schedule.middleRows + stage.reach[kMiddle].width() - 1;
}

int loadedRowsOf(const StageGraph &graph, const Stage &stage, const Schedule &schedule) {
  return stage.value ? 0 : graph.halo == Halo::Loaded ? windowRowsOf(stage, schedule) : schedule.middleRows;
}

int shufflesOf(const StageGraph &graph, const Stage &stage, const Schedule &schedule) {
  const int rows = graph.halo == Halo::Loaded && stage.value ? 0 : schedule.middleRows + stage.shuffledRows.width() - 1;
  return (stage.left() + stage.right()) * rows;
}

} // namespace systole
