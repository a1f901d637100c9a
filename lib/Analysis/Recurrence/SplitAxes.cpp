#include "SplitAxes.h"

#include "systole/IR/Build.h"
#include "systole/IR/Temporary.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace systole {
namespace {

bool holds(Expr e, Expr part) {
  bool found = false;
  walk(e, [&](Expr node) { return !(found |= node == part) && node->loads; });
  return found;
}

/// A term of a sum: it is added `sign` times, `when` that holds.
struct Addend {
  int sign = 0;
  Expr when = boolean(false);
};

std::optional<Addend> addendIn(Expr sum, Expr term) {
  if (sum == term || !holds(sum, term))
    return sum == term ? Addend{1, boolean(true)} : Addend{};
  if (isFloat(sum.type()) != isFloat(term.type()) || bytesOf(sum.type()) < bytesOf(term.type()) ||
      sum.type() == Type::Bool)
    return std::nullopt;
  if (sum.is(Op::Convert))
    return addendIn(sum[0], term);
  if (sum.is(Op::Fma))
    return holds(sum[0], term) || holds(sum[1], term) ? std::nullopt : addendIn(sum[2], term);
  if (!sum.is(Op::Add) && !sum.is(Op::Sub) && (!sum.is(Op::Select) || holds(sum[0], term)))
    return std::nullopt;
  const auto first = addendIn(sum->operands.end()[-2], term), second = addendIn(sum->operands.back(), term);
  if (!first || !second)
    return std::nullopt;
  if (sum.is(Op::Select))
    return first->sign * second->sign < 0 ? std::nullopt
                                          : std::optional(Addend{first->sign ? first->sign : second->sign,
                                                                 select(sum[0], first->when, second->when)});
  if (first->sign != 0)
    return second->sign == 0 ? first : std::nullopt;
  return Addend{sum.is(Op::Sub) ? -second->sign : second->sign, second->when};
}

std::set<Expr> conjunctSetOf(Expr condition) {
  const std::vector<Expr> all = conjunctsOf(condition);
  return {all.begin(), all.end()};
}

class AxisSplitter {
public:
  AxisSplitter(const Nest &nest, const Lines &lines) : nest_(nest), lines_(lines) {}

  std::vector<Statement> split(Expr when, FpMode fp) {
    for (Store store : nest_.body.stores) {
      if ((!isFloat(store.value.type()) || fp == FpMode::Reassociate) && isTrue(store.guard))
        store.value = byRowSums(store).value_or(store.value);
      if (!part(store))
        return {};
    }
    if (columns_.stores.empty() ||
        std::ranges::any_of(collect(expressionsOf(rows_), Op::Load), [&](Expr read) { return linkOf(read); }))
      return {};
    Nest starts = {nest_.loops, starts_};
    std::erase_if(starts.loops, [&](const NestLoop &loop) { return loop.counter == lines_.cells.counter; });
    std::vector<Statement> passes;
    for (Nest pass : {starts, Nest{nest_.loops, rows_}, Nest{nest_.loops, columns_}}) {
      Rewriter onlyWhen([&](Expr e) { return e.is(Op::Load) ? rebuild(e, {e[0], e[1], both(when, e[2])}) : e; },
                        [](Expr e) { return e->loads ? Expr() : e; });
      rewriteAll(pass.body, std::ref(onlyWhen));
      for (Store &store : pass.body.stores)
        store.guard = both(when, store.guard);
      if (!pass.body.stores.empty())
        passes.push_back(asStatement(pass));
    }
    return passes;
  }

private:
  const Link *linkOf(Expr read) const {
    const auto link = std::ranges::find_if(lines_.links, [&](const Link &known) { return known.isOf(read); });
    return link != lines_.links.end() ? &*link : nullptr;
  }

  /// In `in + left + above - aboveLeft`, each cell less the one above it is a running sum along the row.
  std::optional<Expr> byRowSums(const Store &store) {
    std::map<Distance, std::pair<Expr, Addend>> neighbours;
    Substitution without;
    for (const Expr read : collect(store.value, Op::Load))
      if (const Link *link = linkOf(read)) {
        const auto addend = addendIn(store.value, read);
        if (!addend || !link->isFrom(store) || isData(addend->when) || isData(read[2]) ||
            !neighbours.try_emplace(link->distance, read, *addend).second)
          return std::nullopt;
        without[read] = zero(read.type());
      }
    if (neighbours.size() != 3)
      return std::nullopt;
    const auto &[left, above, corner] = std::tie(neighbours[{0, 1}], neighbours[{1, 0}], neighbours[{1, 1}]);
    const Expr along = lines_.cells.counter;
    if (left.second.sign != 1 || above.second.sign != 1 || corner.second.sign != -1 ||
        dependsOn(above.second.when, along) ||
        conjunctSetOf(corner.second.when) != conjunctSetOf(both(left.second.when, above.second.when)))
      return std::nullopt;

    const Type type = store.value.type(), wide = isFloat(type) ? type : integerType(std::max(bytesOf(type), 4), false);
    const auto valueOf = [&](const std::pair<Expr, Addend> &n) {
      return select(n.second.when, convert(wide, n.first), zero(wide));
    };
    std::vector<Expr> across = nest_.counters();
    std::erase(across, along);
    const Element sum = temporaryElement(store.array->name + "_row", type, across);
    Rewriter onlyIfAny(
        [&](Expr e) { return e.is(Op::Load) ? rebuild(e, {e[0], e[1], both(less(along[0], along[1]), e[2])}) : e; });
    const Expr first = convert(along.type(), lines_.cells.descending ? along[1] - index(1) : along[0]);
    starts_.stores.push_back(
        sum.write(onlyIfAny(substitute(convert(type, valueOf(left) - valueOf(corner)), {{along, first}})), store.site));
    const Expr next = convert(type, select(left.second.when, convert(wide, sum.read()), zero(wide)) +
                                        convert(wide, substitute(store.value, without)));
    rows_.stores.push_back(sum.write(next, store.site));
    return convert(type, convert(wide, next) + valueOf(above));
  }

  /// What a cell computes without the rows above is stored first, and the second pass goes on from there.
  bool part(const Store &store) {
    const auto readsAbove = [&](Expr e) {
      return std::ranges::any_of(collect(e, Op::Load), [&](Expr read) { return linkOf(read); });
    };
    const auto readsOwnRow = [&](Expr e) {
      return std::ranges::any_of(collect(e, Op::Load), [&](Expr read) {
        return read[0].is(Op::Temporary)
                   ? dependsOn(read[1], lines_.lines.counter)
                   : !linkOf(read) && std::ranges::count(nest_.body.stores, read[0], &Store::array) > 0;
      });
    };
    if (!readsAbove(store.value))
      return rows_.stores.push_back(store), true;
    std::vector<Expr> early;
    bool isPartable = isTrue(store.guard) && dependsOn(store.bytes, lines_.cells.counter);
    walk(store.value, [&](Expr e) {
      const Link *link = e.is(Op::Load) ? linkOf(e) : nullptr;
      isPartable &= !e.is(Op::Fold) && (!link || (link->distance.lines > 0 && link->distance.cells == 0));
      if (readsAbove(e) || (e.is(Op::Convert) && e.type() != store.value.type()))
        return true;
      if (readsOwnRow(e))
        early.push_back(e);
      return false;
    });
    const Type type = store.value.type();
    const auto keepsBits = [&](Type other) {
      return isInteger(type) ? isInteger(other) && bytesOf(other) == bytesOf(type) : other == type;
    };
    if (!isPartable || early.size() != 1 || !keepsBits(early[0].type()))
      return false;
    rows_.stores.push_back({store.array, store.bytes, convert(type, early[0]), store.guard, store.site});
    const Expr stored =
        convert(early[0].type(), located(load(type, store.array, store.bytes, boolean(true)), store.site));
    columns_.stores.push_back(
        {store.array, store.bytes, substitute(store.value, {{early[0], stored}}), store.guard, store.site});
    return true;
  }

  const Nest &nest_;
  const Lines &lines_;
  Body starts_, rows_, columns_;
};

} // namespace

std::vector<Nest> independentParts(const Nest &nest) {
  const std::vector<Store> &stores = nest.body.stores;
  std::vector<size_t> groups(stores.size());
  std::iota(groups.begin(), groups.end(), 0);
  for (size_t i = 0; i < stores.size(); ++i)
    for (const Access &access : accessesOf(Body{{stores[i]}}, {}))
      for (size_t other = 0; other < stores.size(); ++other)
        if (stores[other].array == access.array)
          std::ranges::replace(groups, size_t{groups[other]}, size_t{groups[i]});
  std::map<size_t, Nest> parts;
  for (size_t i = 0; i < stores.size(); ++i)
    parts.try_emplace(groups[i], Nest{nest.loops, {}}).first->second.body.stores.push_back(stores[i]);
  return {std::views::values(parts).begin(), std::views::values(parts).end()};
}

std::vector<Statement> splitAxes(const Nest &nest, const Lines &lines, Expr when, FpMode fp) {
  return AxisSplitter(nest, lines).split(when, fp);
}

} // namespace systole
