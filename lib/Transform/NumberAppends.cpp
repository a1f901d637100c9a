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

/// A count that goes up by `step` in the cells that pass all `tests`.
struct Count {
  Element element;
  Expr before; // the cell
  std::vector<Expr> tests;
  std::int64_t step;
  Expr capacity = {}; // if it also stops there
};

std::optional<Count> countIn(const Store &store) {
  const Element element = {store.array, store.bytes, store.value.type()};
  if (!store.array.is(Op::Temporary) || !store.bytes.is(Op::Constant) || !isInteger(element.type) ||
      bytesOf(element.type) < 4)
    return std::nullopt;
  Count count = {element, element.read(), {}, 0};
  Expr next = store.value, test = store.guard;
  for (; next.is(Op::Select) && (next[1] == count.before || next[2] == count.before);
       next = next[next[1] == count.before ? 2 : 1])
    test = both(test, next[1] == count.before ? negate(next[0]) : next[0]);
  count.step = toResidue(next - count.before).asConstant().value_or(0);
  for (const Expr part : conjunctsOf(test))
    if (part.is(Op::Lt) && part[0] == count.before && isInvariant(part[1]) && count.step == 1 && !count.capacity)
      count.capacity = part[1];
    else
      count.tests.push_back(part);
  return count.step > 0 && count.step <= 64 && !readsArray(allOf(count.tests), store.array) ? std::optional(count)
                                                                                            : std::nullopt;
}

/// Whether these stores to one array stay within the cell's own entries.
bool fillsOwnEntries(const std::vector<Store> &stores, const Count &count) {
  const auto rest = [&](const Store &store, std::int64_t &stride) {
    Polynomial bytes = withoutWrapping(store.bytes);
    stride = bytes.extractFactorOf(count.before).asConstant().value_or(0);
    return bytes;
  };
  std::int64_t stride = 0, own = 0, first = 0, end = 0;
  const Polynomial origin = rest(stores[0], stride);
  for (const Store &store : stores) {
    const std::optional<std::int64_t> offset = (rest(store, own) - origin).asConstant();
    const std::vector<Expr> known = conjunctsOf(store.guard);
    const auto isKnown = [&](Expr test) { return std::ranges::count(known, test) != 0; };
    if (!offset || own != stride || !std::ranges::all_of(count.tests, isKnown) ||
        (count.capacity && !isKnown(less(count.before, count.capacity))))
      return false;
    first = std::min(first, *offset);
    end = std::max(end, *offset + bytesOf(store.value.type()));
  }
  return isInvariant(origin.toExpr()) && end - first <= stride * count.step;
}

std::optional<std::vector<Statement>> withPlaces(const Nest &nest, const Store &counting) {
  const std::optional<Count> count = countIn(counting);
  if (!count)
    return std::nullopt;
  std::map<Expr, std::vector<Store>> lists;
  for (const Store &store : nest.body.stores)
    if (readsArray(store.bytes, counting.array))
      lists[store.array].push_back(store);
  if (lists.empty() ||
      !std::ranges::all_of(lists, [&](const auto &list) { return fillsOwnEntries(list.second, *count); }))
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
  // What the second nest reads must be as the cell found it, and past its capacity the first counts on.
  const auto isStored = [&](Expr read) {
    return read != count->before && std::ranges::count(nest.body.stores, read[0], &Store::array) != 0;
  };
  const auto asksLists = [&](Expr read) {
    return lists.contains(read[0]) || (count->capacity && read[0] == counting.array);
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
  numbering.body.stores.push_back(place.write(select(passes, count->before, none), counting.site));
  numbering.body.stores.push_back(
      count->element.write(select(passes, count->before + integer(type, count->step), count->before), counting.site));
  if (!count->capacity)
    return {{asStatement(numbering), asStatement(filling)}};
  const Element limit = temporaryElement(counting.array->name + "_limit", type);
  return {{Body{{limit.write(binary(Op::Max, count->before, count->capacity), counting.site)}}, asStatement(numbering),
           asStatement(filling),
           Body{{count->element.write(binary(Op::Min, count->before, limit.read()), counting.site)}}}};
}

} // namespace

std::vector<Statement> numberAppends(const std::vector<Statement> &statements) {
  std::vector<Statement> all;
  for (Statement statement : statements) {
    const std::optional<Nest> nest = asNest(statement);
    std::optional<std::vector<Statement>> parts;
    if (nest && !nest->loops.empty() && std::ranges::all_of(nest->loops, [](const NestLoop &loop) {
          return loop.counter[0]->variables.empty() && loop.counter[1]->variables.empty();
        }))
      for (const Store &store : nest->body.stores)
        parts = parts ? parts : withPlaces(*nest, store);
    if (auto *loop = std::get_if<Loop>(&statement); loop && !nest)
      loop->statements = numberAppends(loop->statements);
    std::ranges::copy(parts.value_or(std::vector{statement}), std::back_inserter(all));
  }
  return all;
}

} // namespace systole
