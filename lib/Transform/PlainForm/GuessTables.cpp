// Takes a table of offsets, as in `in[(y + dy[k]) * w + x + dx[k]]`, to hold the values that it was declared with. See
// likely_tables.cpp.
#include "Statements.h"
#include "systole/IR/Build.h"
#include "systole/Transform/Passes.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

/// Those that subscripts read at places which short loops decide, and that the region does not write.
std::map<Expr, Expr> offsetTablesOf(const Region &region) {
  const std::vector<Access> accesses = accessesOf(region.statements, {});
  std::vector<Expr> addresses;
  std::ranges::transform(accesses, std::back_inserter(addresses), &Access::bytes);
  std::map<Expr, Expr> tables;
  walk(addresses, [&](Expr e) {
    if ((e.is(Op::Load) || e.is(Op::Field)) && region.likelyTables.contains(e[0]) && !e[1]->loads &&
        std::ranges::all_of(e[1]->variables,
                            [](Expr variable) { return variable.is(Op::Counter) && tripsOf(variable); }))
      tables[e[0]] = region.likelyTables.at(e[0]).values;
    return !e.is(Op::Counter);
  });
  for (const Access &access : accesses)
    if (access.writes)
      tables.erase(access.array);
  return tables;
}

bool isConstant(Expr table) {
  return std::ranges::all_of(table->operands, [](Expr element) { return element.is(Op::Constant); });
}

} // namespace

void guessTables(PlainForm &form) {
  const std::map<Expr, Expr> tables = offsetTablesOf(form.region);
  if (tables.empty())
    return;
  Region region = form.region;
  std::set<Expr> used;
  Rewriter lookUp([&](Expr e) {
    const auto table = e.is(Op::Load) || e.is(Op::Field) ? tables.find(e[0]) : tables.end();
    if (table == tables.end() || e.type() != table->second[0].type())
      return e;
    // An object has the address of its first member, so a Field may be one of its other members.
    const std::int64_t size = bytesOf(e.type()), at = asInteger(e[1]).value_or(e.is(Op::Load) ? 0 : -1);
    if (at < 0 || at % size != 0 || at / size >= std::ssize(table->second->operands) ||
        (!e[1].is(Op::Constant) && !divideExactly(e[1], size)))
      return e;
    used.insert(e[0]);
    return load(e.type(), table->second, e[1], e.is(Op::Load) ? e[2] : boolean(true));
  });
  rewriteAll(region.statements, std::ref(lookUp));
  unrollIrregularFolds(region);
  if (!std::ranges::all_of(collect(expressionsOf(region), Op::Table), isConstant))
    return;

  for (const Expr array : used) {
    const std::string &name = region.likelyTables.at(array).name;
    Expr holds = boolean(true);
    for (std::int64_t i = 0; const Expr element : tables.at(array)->operands) {
      const Expr field = intern(Op::Field, element.type(), {array, index(i * bytesOf(element.type()))});
      holds = both(holds, equal(named(field, fmt::format("{}_{}", name, i++)), element));
    }
    region.checks.push_back({holds, fmt::format("'{}' has changed since it was declared", name), true});
    form.assume(fmt::format("{} is as it was declared", name));
    form.gain(PlainForm::IfSystolic);
  }
  form.region = std::move(region);
}

} // namespace systole
