#include "systole/Polyhedral/Accesses.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

constexpr long kLargestTile = 1L << 30; // A larger bound comes from the type of a size.

/// Conditions on counters alone that bracket one on data too. Left to isl, each test of data would double the cases.
class Bracket {
public:
  explicit Bracket(std::set<Expr> masks = {}) : masks_(std::move(masks)) {}

  /// Where it may hold or, if not `hopeful`, where it must.
  Expr operator()(Expr condition, bool hopeful) {
    if (masks_.contains(condition))
      return boolean(hopeful);
    if (!isData(condition) && (masks_.empty() || !condition.is(Op::And)))
      return condition;
    Expr &known = done_[{condition, hopeful}];
    if (known)
      return known;
    const auto same = [&](Expr e) { return (*this)(e, hopeful); };
    if (condition.is(Op::And) || condition.is(Op::Or))
      return known = binary(condition->op, same(condition[0]), same(condition[1]));
    if (condition.is(Op::Select))
      return known = same(either(both(condition[0], condition[1]), both(negate(condition[0]), condition[2])));
    return known = condition.is(Op::Not) ? negate((*this)(condition[0], !hopeful)) : boolean(hopeful);
  }

private:
  std::set<Expr> masks_; // conjuncts that are taken as data
  std::map<std::pair<Expr, bool>, Expr> done_;
};

/// A clipped tap loop counts its trips from `max(x - r, 0)`, which gives isl a case for each side of the clip. Counted
/// by their places, its taps are one convex set.
Access withTapsByPlace(Access access) {
  const std::vector<Expr> cells = access.counters();
  for (const Expr tap : std::vector(access.bytes->variables)) {
    if (!tap.is(Op::Counter) || std::ranges::count(cells, tap) > 0 || tap[0] != index(0) || !isSigned(tap.type()))
      continue;
    const Polynomial trips = toPolynomial(tap[1], 64);
    const auto clip = std::ranges::find_if(trips.terms(), [](const auto &term) {
      return term.second == -1 && term.first.size() == 1 && term.first[0].is(Op::Max) && !isInvariant(term.first[0]);
    });
    if (clip == trips.terms().end() || clip->first[0].type() != tap.type() || tap[1]->loads)
      continue;
    const Expr start = clip->first[0];
    const Expr place =
        fresh(Op::Counter, tap.type(), tap->name, {toIndex(start), collectTerms(tap[1] + toIndex(start))});
    std::vector<Expr> tests = conjunctsOf(access.guard);
    std::erase(tests, less(index(0), tap[1]));
    Rewriter shift = substituter({{tap, place - start}});
    access.bytes = shift(access.bytes), access.guard = shift(allOf(tests));
  }
  return access;
}

} // namespace

Expr whereItMayHold(Expr condition) { return Bracket()(condition, true); }

std::vector<Access> accessesOf(const Body &body, const std::vector<NestLoop> &loops, size_t bodyNumber) {
  std::vector<Access> accesses;
  for (const Expr read : collect(expressionsOf(body), Op::Load))
    if (!read[0].is(Op::Table))
      accesses.push_back(
          {read[0], read[1], read[2], read.type(), false, read->site, loops, bodyNumber, read->value == kEarlier});
  for (const Store &store : body.stores)
    accesses.push_back(
        {store.array, store.bytes, store.guard, store.value.type(), true, store.site, loops, bodyNumber});
  return accesses;
}

std::vector<Access> accessesOf(const std::vector<Statement> &statements, const std::vector<NestLoop> &outer) {
  std::vector<Access> accesses;
  size_t bodies = 0;
  forEachBody(statements, [&](const Body &body, const std::vector<const Loop *> &inner) {
    std::vector<NestLoop> loops = outer;
    for (const Loop *loop : inner)
      loops.push_back({loop->counter, loop->descending, loop->site});
    std::ranges::move(accessesOf(body, loops, bodies++), std::back_inserter(accesses));
  });
  return accesses;
}

std::map<Expr, std::vector<Access>> byArray(const std::vector<Access> &accesses) {
  std::map<Expr, std::vector<Access>> groups;
  for (const Access &access : accesses)
    groups[access.array].push_back(access);
  return groups;
}

Layout::Layout(Model &model, const std::vector<Access> &accesses, int unit, std::set<Expr> counters)
    : model_(model), unit_(unit) {
  std::vector<Polynomial> addresses;
  for (const Access &access : accesses) {
    addresses.push_back(expandAddress(access.bytes).dividedBy(unit));
    for (const NestLoop &loop : access.loops)
      counters.insert(loop.counter);
  }
  strides_ = stridesOf(addresses, {counters.begin(), counters.end()});
}

Touched Layout::touchedBy(const Access &given) const {
  const Access access = withTapsByPlace(given);
  std::vector<Expr> counters = access.counters();
  for (const Expr e : {access.bytes, access.guard})
    counters.insert(counters.end(), e->variables.begin(), e->variables.end());
  Bracket bracket(model_.masksIn(access.guard));
  const Expr possible = bracket(access.guard, true), certain = bracket(access.guard, false);
  Truth happens = meet(model_.domainOf(counters), model_.truthOf(possible));
  if (certain != possible) {
    const Truth sure = model_.truthOf(certain);
    happens = meet(happens, {model_.universe(), sure.facts, sure.it.intersect(sure.exact)});
  }
  happens.it = happens.it.coalesce();

  isl::id_list names(model_.ctx(), static_cast<int>(dimensions()));
  const std::vector<Polynomial> subscripts = subscriptsOf(expandAddress(access.bytes).dividedBy(unit_), strides_);
  for (size_t i = 0; i < dimensions(); ++i) {
    const isl::id name(model_.ctx(), "s" + std::to_string(i));
    const Value value = model_.subscriptOf(subscripts[i], access.writes);
    const isl::pw_aff subscript = model_.parameter(name);
    const long width = i + 1 == dimensions() ? bytesOf(access.type) / unit_ : 1;
    const isl::set at = width == 1
                            ? subscript.eq_set(value.it)
                            : subscript.ge_set(value.it).intersect(subscript.lt_set(value.it.add_constant(width)));
    happens = meet(happens, {at, value.facts, value.exact});
    names = names.add(name);
  }
  const isl::multi_id tuple(isl::space::unit(model_.ctx()).add_unnamed_tuple(static_cast<unsigned>(dimensions())),
                            names);
  const isl::set may = happens.it.intersect(happens.facts);
  const bool exact = may.is_subset(happens.exact);
  return {may.unbind_params(tuple), (exact ? may : may.intersect(happens.exact)).unbind_params(tuple), exact};
}

std::optional<Box> Layout::boxAround(const isl::set &subscripts) const {
  std::optional<Box> box = model_.boxAround(subscripts);
  for (size_t i = 0; box && i < dimensions(); ++i)
    box->ranges[i].stride = (strides_[i] * unit_).toExpr();
  return box;
}

std::optional<Box> Layout::latticeOf(Access store) const {
  const int width = bytesOf(store.type) / unit_;
  store.type = integerType(unit_, false);
  const Touched touched = touchedBy(store);
  std::optional<Box> box = touched.exact ? latticeOf(model_.eliminate(touched.may)) : std::nullopt;
  if (box && !isFalse(box->when) && width > 1)
    box->ranges.push_back({index(0), index(width - 1), index(unit_)});
  return box;
}

std::optional<Box> Layout::latticeOf(const isl::set &subscripts) const {
  std::optional<Box> box = boxAround(subscripts);
  if (!box || isFalse(box->when))
    return box;
  isl::set lattice = hullOf(subscripts);
  const isl::multi_aff position = subscripts.space().identity_multi_aff_on_domain();
  const isl::multi_pw_aff min = subscripts.min_multi_pw_aff();
  for (int i = 0; i < static_cast<int>(dimensions()); ++i) {
    const isl::val step = subscripts.stride(i);
    if (!step.gt(1) || step.gt(kLargestTile))
      continue;
    const isl::pw_aff distance = isl::pw_aff(position.at(i)).sub(min.at(i).insert_domain(subscripts.space()));
    lattice = lattice.intersect(distance.mod(step).eq_set(distance.scale(0)));
    Range &range = box->ranges[static_cast<size_t>(i)];
    const Expr steps = binary(Op::Div, collectTerms(range.last - range.first), index(step.num_si()));
    range.last = range.first;
    box->ranges.push_back({index(0), steps, collectTerms(range.stride * index(step.num_si()))});
  }
  return lattice.is_equal(subscripts) ? box : std::nullopt;
}

Layout::Folded Layout::foldTiles(const isl::set &original) const {
  Folded folded = {original, {}};
  isl::set &subscripts = folded.subscripts;
  const isl::multi_aff position = subscripts.space().identity_multi_aff_on_domain();
  for (int inner = static_cast<int>(dimensions()) - 1, outer = inner - 1; outer >= 0; --outer) {
    const std::int64_t tile = strides_[outer].content() / strides_[inner].content();
    const isl::val reach = strides_[inner] * tile == strides_[outer]
                               ? subscripts.dim_max_val(inner).sub(subscripts.dim_min_val(inner))
                               : isl::val::nan(model_.ctx());
    // Half of a tile will do: its last cell may be a struct, of which only the start is used.
    if (!reach.is_int() || reach.lt((tile + 1) / 2) || reach.gt(kLargestTile)) {
      inner = outer;
      continue;
    }
    if (folded.firsts.empty() && hasItsCorners(original))
      break;
    const isl::multi_aff fold = position.set_at(inner, position.at(outer).scale(tile).add(position.at(inner)));
    subscripts = subscripts.apply(fold.set_at(outer, position.at(outer).scale(0)).as_map()).coalesce();
    folded.firsts[inner] = outer;
  }
  return folded;
}

// The last tile of a row may reach past its end. So tiles must only be distinct within a row, and rows as they are.
std::vector<Box> Layout::distinctBoxesOf(const isl::set &subscripts) const {
  const std::optional<Box> whole = boxAround(subscripts);
  if (!whole)
    return {};
  const Folded folded = foldTiles(subscripts);
  const std::optional<Box> rows = folded.firsts.empty() ? std::nullopt : boxAround(folded.subscripts);
  std::vector<Box> boxes = {rows.value_or(*whole)};
  for (const auto &[last, first] : folded.firsts)
    boxes.push_back({whole->when, {whole->ranges.begin() + first, whole->ranges.begin() + last + 1}});
  return boxes;
}

} // namespace systole
