// Appending to a list under a test becomes a scan that numbers the cells, and a nest that stores each at its number:
//
//   if (test) list[n++] = v;    becomes    place[cell] = test ? n : none;  n += test;
//                                          if (place[cell] != none) list[place[cell]] = v;
//
// No two cells have one place, so the second nest may store in any order. See appends.cpp.
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/IR/Temporary.h"
#include "systole/Transform/Passes.h"

#include <algorithm>

namespace systole {
namespace {

bool readsArray(Expr e, Expr array) {
  return std::ranges::any_of(collect(e, Op::Load), [&](Expr read) { return read[0] == array; });
}

/// Its conjuncts, also as `continue` leaves them: `a` and `b` for `!(!a | !b)`, or for `a & !(a & !b)`.
std::vector<Expr> testsOf(Expr condition) {
  const std::vector<Expr> parts = conjunctsOf(condition);
  std::vector<Expr> tests;
  for (const Expr part : parts) {
    const auto isOpen = [&](Expr other) { return std::ranges::count(parts, other) == 0; };
    std::vector<Expr> open;
    if (part.is(Op::Not))
      std::ranges::copy_if(conjunctsOf(part[0]), std::back_inserter(open), isOpen);
    const Expr test = open.size() == 1 ? negate(open[0]) : part;
    if (test.is(Op::Not) && test[0].is(Op::Or))
      std::ranges::copy(testsOf(both(negate(test[0][0]), negate(test[0][1]))), std::back_inserter(tests));
    else
      tests.push_back(test);
  }
  return tests;
}

/// A count that goes up by `step` in the cells that pass all `tests`.
struct Count {
  Element element;
  Expr before; // the cell
  std::vector<Expr> tests;
  std::int64_t step;
  Expr hasRoom = {}, capacity = {}; // if it also stops there
};

/// `cap` for `n < cap`, and `cap - 1` for `n + 1 < cap`. Empty for any other test.
Expr capacityIn(Expr test, Expr count) {
  if ((!test.is(Op::Lt) && !test.is(Op::Le)) || test[0].type() != count.type() || !isInvariant(test[1]))
    return {};
  const std::optional<std::int64_t> ahead = (toPolynomial(test[0], kExact) - Polynomial::atom(count)).asConstant();
  if (!ahead || (isUnsigned(count.type()) && test.is(Op::Le)))
    return {};
  // In 64 bits, so that `n <= INT_MAX` does not overflow.
  const std::int64_t more = (test.is(Op::Le) ? 1 : 0) - *ahead;
  if (more == 0 || bytesOf(count.type()) == 8)
    return more == 0 ? test[1] : Expr();
  return convert(count.type(),
                 binary(Op::Max, binary(Op::Min, toIndex(test[1]) + index(more), index(INT32_MAX)), index(INT32_MIN)));
}

std::optional<Count> countIn(const Store &store, const Nest &nest) {
  const Element element = {store.array, store.bytes, store.value.type()};
  if (!store.array.is(Op::Temporary) || nest.varies(store.bytes) || !isInteger(element.type) ||
      bytesOf(element.type) < 4)
    return std::nullopt;
  Count count = {element, element.read(), {}, 0};
  Expr next = store.value, test = store.guard;
  for (; next.is(Op::Select) && (next[1] == count.before || next[2] == count.before);
       next = next[next[1] == count.before ? 2 : 1])
    test = both(test, next[1] == count.before ? negate(next[0]) : next[0]);
  count.step = toResidue(next - count.before).asConstant().value_or(0);
  for (const Expr part : testsOf(test))
    if (const Expr capacity = capacityIn(part, count.before); capacity && count.step == 1 && !count.capacity) {
      count.hasRoom = part;
      count.capacity = capacity;
    } else {
      count.tests.push_back(part);
    }
  return count.step > 0 && count.step <= 64 && !readsArray(allOf(count.tests), store.array) ? std::optional(count)
                                                                                            : std::nullopt;
}

/// Whether these stores to one array stay within the cell's own entries.
bool fillsOwnEntries(const std::vector<Store> &stores, const Count &count, const Nest &nest) {
  const auto rest = [&](const Store &store, std::int64_t &stride) {
    Polynomial bytes = withoutWrapping(store.bytes);
    stride = bytes.extractFactorOf(count.before).asConstant().value_or(0);
    return bytes;
  };
  std::int64_t stride = 0, own = 0, first = 0, end = 0;
  const Polynomial origin = rest(stores[0], stride);
  for (const Store &store : stores) {
    const std::optional<std::int64_t> offset = (rest(store, own) - origin).asConstant();
    const std::vector<Expr> known = testsOf(store.guard);
    const auto isKnown = [&](Expr test) { return std::ranges::count(known, test) != 0; };
    if (!offset || own != stride || !std::ranges::all_of(count.tests, isKnown) ||
        (count.capacity && !isKnown(count.hasRoom)))
      return false;
    first = std::min(first, *offset);
    end = std::max(end, *offset + bytesOf(store.value.type()));
  }
  return !nest.varies(origin.toExpr()) && !origin.toExpr()->loads && end - first <= stride * count.step;
}

std::optional<std::vector<Statement>> withPlaces(const Nest &nest, const Store &counting) {
  const std::optional<Count> count = countIn(counting, nest);
  if (!count)
    return std::nullopt;
  std::map<Expr, std::vector<Store>> lists;
  for (const Store &store : nest.body.stores)
    if (readsArray(store.bytes, counting.array))
      lists[store.array].push_back(store);
  if (lists.empty() ||
      !std::ranges::all_of(lists, [&](const auto &list) { return fillsOwnEntries(list.second, *count, nest); }))
    return std::nullopt;

  const Type type = count->element.type;
  const Element place = placesInList(counting.array->name + "_place", type, nest.counters());
  const Expr none = convert(type, integer(integerType(bytesOf(type), false), isSigned(type) ? maxOf(type) : -1));
  const Expr passes = allOf(count->tests);
  Substitution known = {{count->before, place.read()}};
  for (const Expr test : count->tests)
    known[test] = boolean(true);
  Rewriter atPlace = substituter(known);

  Nest numbering = {nest.loops, {}}, filling = numbering;
  for (const Store &store : nest.body.stores)
    if (readsArray(store.bytes, counting.array))
      filling.body.stores.push_back(store);
    else if (store.array != counting.array)
      numbering.body.stores.push_back(store);
  // What the second nest reads must be as the cell found it.
  const auto isStored = [&](Expr read) {
    return read != count->before && std::ranges::count(nest.body.stores, read[0], &Store::array) != 0;
  };
  const auto asksLists = [&](Expr read) {
    return lists.contains(read[0]) || (read[0] == counting.array && read != count->before);
  };
  rewriteAll(filling.body, std::ref(atPlace));
  if (std::ranges::any_of(collect(expressionsOf(filling.body), Op::Load), isStored) ||
      std::ranges::any_of(collect(expressionsOf(numbering.body), Op::Load), asksLists) ||
      std::ranges::any_of(collect(passes, Op::Load), asksLists) ||
      std::ranges::any_of(numbering.body.stores, [&](const Store &store) { return lists.contains(store.array); }) ||
      std::ranges::count(nest.body.stores, counting.array, &Store::array) != 1)
    return std::nullopt;

  const Expr isPlaced = binary(Op::Ne, place.read(), none);
  Rewriter guard([&](Expr e) {
    return e.is(Op::Load) && e[0] != place.array ? rebuild(e, {e[0], e[1], both(isPlaced, e[2])}) : e;
  });
  rewriteAll(filling.body, std::ref(guard));
  for (Store &store : filling.body.stores)
    store.guard = both(isPlaced, store.guard);
  // The scan counts on past the capacity.
  const Element limit = temporaryElement(counting.array->name + "_limit", type);
  const Expr capped = binary(Op::Min, count->before, limit.read());
  Rewriter cap = substituter({{count->before, count->capacity ? capped : count->before}});
  rewriteAll(numbering.body, std::ref(cap));
  numbering.body.stores.push_back(place.write(select(passes, count->before, none), counting.site));
  numbering.body.stores.push_back(
      count->element.write(select(passes, count->before + integer(type, count->step), count->before), counting.site));
  std::vector<Statement> parts = numberAppends({asStatement(numbering)}); // for other lists
  parts.push_back(asStatement(filling));
  if (count->capacity) {
    parts.insert(parts.begin(), Body{{limit.write(binary(Op::Max, count->before, count->capacity), counting.site)}});
    parts.emplace_back(Body{{count->element.write(capped, counting.site)}});
  }
  return parts;
}

/// A box of cells, with no loop over time around it.
bool isSweep(const Statement &statement, const Nest &nest) {
  for (const Loop *loop = std::get_if<Loop>(&statement); loop; loop = std::get_if<Loop>(loop->statements.data()))
    if (!loop->rings.empty() || !loop->counter[0]->variables.empty() || !loop->counter[1]->variables.empty())
      return false;
  const auto moves = [&](Expr read) { return dependsOn(read[1], nest.loops[0].counter); };
  return nest.loops.size() == 1 ||
         (!nest.loops.empty() && std::ranges::any_of(collect(expressionsOf(nest.body), Op::Load), moves));
}

} // namespace

std::vector<Statement> numberAppends(const std::vector<Statement> &statements) {
  std::vector<Statement> all;
  for (Statement statement : statements) {
    const std::optional<Nest> nest = asNest(statement);
    std::optional<std::vector<Statement>> parts;
    if (nest && isSweep(statement, *nest))
      for (const Store &store : nest->body.stores)
        parts = parts ? parts : withPlaces(*nest, store);
    else if (auto *loop = std::get_if<Loop>(&statement))
      loop->statements = numberAppends(loop->statements);
    std::ranges::copy(parts.value_or(std::vector{statement}), std::back_inserter(all));
  }
  return all;
}

} // namespace systole
