// A Load in a bound or a subscript would make the footprint depend on data. If its place is fixed and
// the region leaves its array alone, it is a size like any other, and becomes a Field.
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/IR/Temporary.h"
#include "systole/Transform/Passes.h"

#include <algorithm>

namespace systole {

namespace {

/// The entries of a table of flags that guards test, as in `if (edges[LEFT] == WALL)`. A lone one is more likely a
/// kernel's result, which the host would have to wait for.
std::vector<Expr> flagsOf(const Region &region) {
  std::map<Expr, std::set<Expr>> places;
  for (const Expr read : collect(expressionsOf(region), Op::Load))
    places[read[0]].insert(read[1]);
  std::vector<Expr> flags;
  forEachBody(region.statements, [&](const Body &body, const std::vector<const Loop *> &) {
    for (const Store &store : body.stores)
      std::ranges::copy_if(collect(store.guard, Op::Load), std::back_inserter(flags), [&](Expr read) {
        return !isFloat(read.type()) && places.at(read[0]).size() > 1 &&
               std::ranges::all_of(places.at(read[0]), [](Expr bytes) { return bytes.is(Op::Constant); });
      });
  });
  return flags;
}

/// `sizes` are further expressions whose loads are hoisted.
void hoistFrom(Region &region, std::vector<Expr> sizes) {
  std::vector<Expr> bounds;
  std::set<Expr> written;
  for (const RowTable &table : region.rowTables) // The call finds their rows only after it has the sizes.
    written.insert(table.array);
  forEachBody(region.statements, [&](const Body &body, const std::vector<const Loop *> &loops) {
    for (const Loop *loop : loops) {
      bounds.push_back(loop->counter);
      for (const Ring &ring : loop->rings)
        written.insert(ring.roles.begin(), ring.roles.end()), written.insert(ring.arrays.begin(), ring.arrays.end());
    }
    for (const Store &store : body.stores)
      written.insert(store.array), sizes.push_back(store.bytes);
  });
  walk(expressionsOf(region), [&](Expr e) {
    if (e.is(Op::Load) || e.is(Op::Field))
      sizes.push_back(e[1]);
    if (e.is(Op::Counter))
      sizes.push_back(e);
    return true;
  });
  for (const Trap &trap : region.traps)
    sizes.push_back(trap.reached);
  sizes.insert(sizes.end(), bounds.begin(), bounds.end());
  if (region.isPart) // A whole region may be captured in a graph, which must read device memory when it runs.
    std::ranges::copy(flagsOf(region), std::back_inserter(sizes));

  const std::vector<Expr> candidates = collect(sizes, Op::Load);
  Rewriter hoist({}, [&](Expr e) {
    if (!e.is(Op::Load) || !std::ranges::binary_search(candidates, e) || !e[1]->variables.empty() ||
        e[0].is(Op::Table) || written.contains(e[0]))
      return e->loads ? Expr() : e;
    const Expr bytes = hoist(e[1]);
    return bytes->loads ? Expr()
                        : named(intern(Op::Field, e.type(), {hoist(e[0]), bytes}),
                                e->name.empty() ? e[0]->name + "_value" : e->name);
  });
  // The source reads the bounds of its outermost loops, unless a guard says otherwise.
  for (const Statement &statement : region.statements)
    if (const auto *loop = std::get_if<Loop>(&statement))
      for (const Expr read : collect(loop->counter, Op::Load))
        if (isInvariant(hoist(read[2])) && hoist(read).is(Op::Field))
          region.certainFields.insert({read, read[2]});
  rewriteAll(region, std::ref(hoist));

  for (const Expr field : collect(expressionsOf(region), Op::Field))
    for (const Expr read : collect(field, Op::Load))
      throw Refusal{read->site, "this chooses an array by a value that the region computes",
                    "choose the array before the region"};
}

} // namespace

void hoistSizes(Region &region) { hoistFrom(region, {}); }

void hoistElements(Region &region) {
  std::vector<Expr> elements = collect(expressionsOf(region), Op::Load);
  std::erase_if(elements,
                [](Expr read) { return read[0].is(Op::Temporary) || isLocalArray(read[0]) || isHalf(read.type()); });
  hoistFrom(region, std::move(elements));
}

} // namespace systole
