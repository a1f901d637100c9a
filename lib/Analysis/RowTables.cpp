#include "systole/Analysis/RowTables.h"

#include "systole/Analysis/RotatingBuffers.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace systole {
namespace {

/// Each as an access whose `bytes` is a plain number. A row's bytes come last, by the element's first and last.
std::vector<std::vector<Access>> subscriptsIn(const RowTable &table, const std::vector<Access> &accesses) {
  std::vector<std::vector<Access>> levels(table.pitches.size() + 1);
  for (Access access : accesses) {
    const std::int64_t size = bytesOf(std::exchange(access.type, Type::U8));
    Polynomial rest = expandAddress(access.bytes);
    access.writes = false;
    for (size_t level = 0; level < table.pitches.size(); ++level) {
      access.bytes = rest.extractFactorOf(table.pitches[level]).dividedBy(table.unit).toExpr();
      levels[level].push_back(access);
    }
    for (const std::int64_t byte : {std::int64_t{0}, size - 1}) {
      access.bytes = (rest + byte).toExpr();
      levels.back().push_back(access);
    }
  }
  return levels;
}

std::vector<Box> boxesOf(Model &model, const RowTable &table, const std::vector<Access> &subscripts) {
  std::vector<Box> boxes;
  std::map<size_t, std::vector<Access>> byBody;
  for (const Access &subscript : subscripts)
    byBody[subscript.body].push_back(subscript);
  for (const auto &[body, group] : byBody) {
    const Layout layout(model, group, 1);
    std::optional<isl::set> all;
    for (const Access &subscript : group) {
      model.extendBudget();
      const isl::set may = model.relaxed(layout.touchedBy(subscript).may);
      const std::vector<Expr> params = paramsOutsideLoads(subscript.bytes);
      if (!isBounded(may) || std::ranges::find_first_of(params, table.pitches) != params.end())
        throw Refusal{subscript.site,
                      fmt::format("nothing bounds this subscript of '{}', whose rows must be known in advance",
                                  table.array->name),
                      "clamp it, or keep the rows in one block of memory and index that as a[y * pitch + x]"};
      all = all ? all->unite(may).coalesce() : may;
    }
    const auto add = [&](const isl::basic_set &piece) {
      if (const auto box = layout.boxAround(piece); box && !isFalse(box->when) && std::ranges::count(boxes, *box) == 0)
        boxes.push_back(*box);
    };
    if (all)
      all->foreach_basic_set(add);
  }
  return boxes;
}

} // namespace

std::vector<RowTablePlan> planRowTables(const Region &region) {
  if (region.rowTables.empty())
    return {};
  RotatingBuffers buffers;
  buffers.addAll(region.statements);
  std::map<Expr, std::vector<Access>> accesses = byArray(buffers.toArrays(accessesOf(region.statements, {})));
  for (const LiveOut &liveOut : region.liveOuts)
    for (const Access &read : accessesOf(Body{{}, {liveOut.value}}, {}, SIZE_MAX))
      accesses[read.array].push_back(read);
  for (const Precision precision : {Precision::Full, Precision::Coarse, Precision::Linear})
    try {
      Model model(precision, Model::kBudget);
      std::vector<RowTablePlan> plans;
      for (const RowTable &table : region.rowTables) {
        plans.push_back({table});
        for (const std::vector<Access> &level : subscriptsIn(table, accesses[table.array]))
          plans.back().reach.push_back(boxesOf(model, table, level));
      }
      return plans;
    } catch (const isl::exception_quota &) { // NOLINT(bugprone-empty-catch): the next precision costs less.
    }
  throw Refusal{{},
                "the subscripts of this region's tables of rows are too intricate to analyse",
                "simplify its conditions on counters, or split it into several regions"};
}

} // namespace systole
