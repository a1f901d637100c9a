#include "Lookups.h"

#include "Intervals.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

namespace systole {

std::map<Expr, Reach> smallLookupsOf(const StageGraph &graph, const Plan &plan) {
  constexpr int kMaxBytes = 4096; // for each block, which may be a single warp
  Intervals intervals(graph, Intervals::WarmingUpToo);

  std::map<Expr, Reach> reaches;
  std::set<Expr> excluded;
  for (const Stage &stage : graph.stages)
    excluded.insert(stage.array);
  for (const Expr read : collect(expressionsOf(graph), Op::Load)) {
    const Interval bytes = isData(read[1]) ? intervals(read[1]) : Interval::of(Type::I64);
    const int size = bytesOf(read.type());
    if (read[0].is(Op::Table) || !bytes.liesIn({-kMaxBytes, kMaxBytes})) {
      excluded.insert(read[0]);
      continue;
    }
    const Reach own = {static_cast<int>(bytes.min) / size, static_cast<int>(bytes.max) / size};
    reaches[read[0]].include(own);
  }
  int room = graph.repeats ? 0 : kMaxBytes;
  std::erase_if(reaches, [&](const auto &entry) {
    if (excluded.contains(entry.first))
      return true;
    const ArrayPlan &array = plan.arrays.at(entry.first);
    const int bytes = entry.second.width() * bytesOf(array.type);
    const bool stays = !array.table && !array.mixed && array.type != Type::Bool && bytes <= room;
    room -= stays ? bytes : 0;
    return !stays;
  });
  return reaches;
}

} // namespace systole
