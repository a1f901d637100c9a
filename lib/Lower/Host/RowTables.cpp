// The launcher's first step: each table of rows gets its origin and its pitches. See the runtime's rows.h.
#include "Routine.h"

#include "systole/IR/Rewrite.h"
#include "systole/IR/Text.h"

#include <algorithm>

namespace systole {

std::vector<Expr> expressionsOf(const std::vector<RowTablePlan> &tables) {
  std::vector<Expr> all;
  for (const auto &[table, reach] : tables) {
    all.insert(all.end(), {table.entries, table.end ? table.end : table.entries});
    for (const std::vector<Box> &boxes : reach)
      for (const Box &box : boxes) {
        all.push_back(box.when);
        for (const Range &range : box.ranges)
          all.insert(all.end(), {range.first, range.last, range.stride});
      }
  }
  return all;
}

void arrangeRowTables(Writer &writer, Evaluator &evaluate, const Code &call, const std::vector<RowTablePlan> &tables) {
  for (const Expr field : collect(expressionsOf(tables), Op::Field))
    evaluate(field);
  std::map<Expr, std::vector<std::pair<const RowTable *, Code>>> byPitch;
  for (const auto &[table, reach] : tables) {
    std::vector<Code> levels;
    levels.reserve(table.levels.size());
    for (const RowTable::Level &level : table.levels)
      levels.push_back(braces({labelled("entryBytes", level.entryBytes), labelled("offset", level.offset)}));
    const Code rows = writer.declare(
        {"RowTable",
         table.array->name + "_rows",
         {},
         {},
         {call, quoted(table.array->name), evaluate(table.entries), braces(levels), labelled("unit", table.unit),
          labelled("element", table.element), labelled("isWritten", table.isWritten ? "true" : "false")}});
    if (table.end)
      writer.add(Perform{rows.dot("requireEqualRows")(evaluate(table.end))});
    for (size_t level = 0; level < reach.size(); ++level)
      for (const Box &box : reach[level])
        evaluate.when(box.when, [&] {
          writer.add(
              Perform{rows.dot("reaches")(labelled("level", static_cast<int>(level)), rangesOf(evaluate, box.ranges))});
        });
    byPitch[table.pitches[0]].emplace_back(&table, rows);
  }
  for (const auto &[first, group] : byPitch) {
    std::vector<Code> members;
    std::ranges::transform(group, std::back_inserter(members),
                           [](const auto &member) { return prefix("&", member.second); });
    writer.add(Perform{Code("RowTable::arrange")(braces(members))});
    for (int level = 0; const Expr pitch : group[0].first->pitches)
      writer.bind(pitch, writer.let("Index", pitch->name, group[0].second.dot("pitch")(number(level++))));
    for (const auto &[table, rows] : group)
      writer.bind(table->array, writer.let("auto", table->array->name + "_origin", rows.dot("origin")()));
  }
}

} // namespace systole
