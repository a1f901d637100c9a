#include "systole/Polyhedral/Dependences.h"

#include "systole/IR/Build.h"
#include "systole/Polyhedral/Sample.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

using Constrain = isl_map *(*)(isl_map *, isl_dim_type, int, isl_dim_type, int);

isl::map constrain(const isl::map &pairs, Constrain how, size_t depth) {
  const int at = static_cast<int>(depth);
  return IslContext::own(pairs.ctx(), how(pairs.copy(), isl_dim_in, at, isl_dim_out, at));
}

isl::map sameUpTo(isl::map pairs, size_t depth) {
  for (size_t i = 0; i < depth; ++i)
    pairs = constrain(pairs, isl_map_equate, i);
  return pairs;
}

/// Whether only its innermost loop moves an access, one element or cell at a time, and not just along one of the
/// other's rows.
bool isFlatBeside(const Access &access, const Access &other, size_t outer) {
  if (access.loops.size() < outer + 2 || other.loops.size() <= access.loops.size() ||
      toPolynomial(access.loops.back().counter[1] - other.loops.back().counter[1], 64).asConstant())
    return false;
  Polynomial rest = expandAddress(access.bytes);
  const Polynomial stride = rest.extractFactorOf(access.loops.back().counter);
  return (stride == bytesOf(access.type) ||
          stride == expandAddress(other.bytes).extractFactorOf(other.loops.back().counter)) &&
         isInvariant(rest.toExpr());
}

/// If all accesses have one address, the part of it that the host's loops move plays no part within an iteration.
void dropCommonOrigin(std::vector<Access> &group, size_t outer) {
  const Access &first = group.front();
  if (outer == 0 || first.loops.size() < outer ||
      std::ranges::count(group, first.bytes, &Access::bytes) != std::ssize(group))
    return;
  Polynomial address = toPolynomial(first.bytes, 64);
  const Polynomial whole = address;
  for (const NestLoop &loop : std::span(first.loops).first(outer))
    if (!isInvariant(address.extractFactorOf(loop.counter).toExpr()))
      return;
  for (Access &access : group)
    access.bytes = address == whole ? access.bytes : address.toExpr();
}

/// As `h` does in `y + j < h`.
bool boundsACell(Expr size, Expr guard) {
  return std::ranges::any_of(conjunctsOf(guard), [&](Expr test) {
    return (test.is(Op::Lt) || test.is(Op::Le)) && !isInvariant(test[0]) && isInvariant(test[1]) &&
           hostScalarsOf(std::vector{test[1]}) == hostScalarsOf({&size, 1});
  });
}

} // namespace

Dependences::Dependences(Model &model, const Plan &plan, const std::vector<Access> &accesses, size_t outer)
    : model_(model), outer_(outer) {
  for (auto &[array, group] : byArray(accesses)) {
    if (std::ranges::none_of(group, &Access::writes))
      continue;
    dropCommonOrigin(group, outer);
    const Layout layout(model, group, unitOf(plan.arrays.at(array)));
    std::optional<isl::set> all;
    for (const Access &access : group) {
      model.extendBudget();
      const std::vector<Expr> counters = access.counters();
      const isl::set touched =
          model.eliminate(layout.touchedBy(access).may, [&](Expr c) { return std::ranges::count(counters, c) > 0; });
      isl::id_list names(model.ctx(), 0);
      for (const Expr counter : counters)
        names = names.add(model.idOf(counter));
      const isl::multi_id tuple(isl::space::unit(model.ctx()).add_unnamed_tuple(names.size()), names);
      arrays_[array].emplace_back(access, touched.unbind_params_insert_domain(tuple));
      const isl::set range = model.relaxed(touched, /*isTight=*/true);
      all = (all ? all->unite(range) : range).coalesce();
    }
    if (all && layout.dimensions() > 1)
      extents_[array] = layout.distinctBoxesOf(*all);
  }
}

bool Dependences::isAvoidable(const isl::set &conflicting, const Instance &write, const Instance &other,
                              std::optional<size_t> depth) const {
  // In another nest, the other access may have sizes of its own, which could otherwise be taken for empty.
  std::vector<Expr> counters = write.access.counters();
  std::ranges::copy(other.access.counters(), std::back_inserter(counters));
  const Sample sample(counters, Sample::Large);
  isl::set typical = write.elements.domain().params(); // A call that writes nothing is not typical.
  if (depth) { // Nor is one whose guard leaves a single iteration of the loop, as in `if (i < m) total[0] += a[i]`.
    const isl::map twice = sameUpTo(write.elements.domain().product(write.elements.domain()).unwrap(), outer_);
    if (const isl::set repeats = constrain(twice, isl_map_order_lt, *depth).domain().params(); !repeats.is_empty())
      typical = repeats;
  }
  // Where the loop does not move the store, only a guard keeps its iterations apart: that of a tap, on a single row.
  const bool rewrites = depth && !dependsOn(write.access.bytes, counters[*depth]);
  for (const isl::id &id : parametersOf(conflicting.intersect(typical)))
    if (const Expr atom = model_.atomOf(id); sample.isSize(atom) || (rewrites && boundsACell(atom, write.access.guard)))
      if (const auto value = sample.valueOf(atom))
        typical = typical.intersect(model_.parameter(id).eq_set(model_.valueOf(index(*value)).it));
  return !typical.is_subset(conflicting);
}

Verdict Dependences::judge(const Harm &harmful, std::optional<size_t> depth) const {
  Verdict verdict;
  for (const auto &[array, instances] : arrays_) {
    const bool unbounded = extents_.contains(array) && extents_.at(array).empty();
    isl::set conflicting = model_.universe().complement();
    for (const Instance &write : instances)
      for (const Instance &other : instances) {
        if (!write.access.writes)
          break;
        const auto pairs = harmful(write.access, other.access, write.elements.apply_range(other.elements.reverse()));
        if (!pairs)
          continue;
        const isl::set when = pairs->domain().params().coalesce();
        // A subscript without bounds may run into any other row.
        if (unbounded ? !isBounded(other.elements.range())
                      : !when.is_empty() && !isAvoidable(when, write, other, depth))
          return {std::pair(write.access, other.access)};
        conflicting = conflicting.unite(when).coalesce();
      }
    if (const Expr fails = model_.toExpr(conflicting); !isFalse(fails))
      verdict.checks.push_back(
          {negate(fails), fmt::format("one cell writes an element of '{}' that another uses", array->name)});
  }
  return verdict;
}

Verdict Dependences::isFree(size_t depth) const {
  return judge(
      [&](const Access &, const Access &, const isl::map &pairs) {
        const isl::map inside = sameUpTo(pairs, outer_);
        return constrain(inside, isl_map_order_lt, depth).unite(constrain(inside, isl_map_order_gt, depth));
      },
      depth);
}

Verdict Dependences::canDistribute() const {
  // Beside a sweep by rows, a flat loop over w * h cells would seem to stay in the first row.
  for (const auto &[array, boxes] : extents_)
    for (const Instance &flat : arrays_.at(array))
      for (const Instance &other : arrays_.at(array))
        if (isFlatBeside(flat.access, other.access, outer_) && (flat.access.writes || other.access.writes))
          return {flat.access.writes ? std::pair(flat.access, other.access) : std::pair(other.access, flat.access)};
  return judge([&](const Access &write, const Access &other, const isl::map &pairs) -> std::optional<isl::map> {
    if (write.body == other.body)
      return std::nullopt;
    // Harmful where the later body comes first, by being in an earlier iteration of a shared loop.
    isl::map backwards = isl::map::empty(pairs.space());
    for (size_t depth = outer_; depth < std::min(write.loops.size(), other.loops.size()) &&
                                write.loops[depth].counter == other.loops[depth].counter;
         ++depth) {
      const bool otherIsLower = (write.body < other.body) != write.loops[depth].descending;
      backwards =
          backwards.unite(constrain(sameUpTo(pairs, depth), otherIsLower ? isl_map_order_gt : isl_map_order_lt, depth));
    }
    return backwards;
  });
}

Verdict Dependences::keepsEarlierReads() const {
  return judge([](const Access &, const Access &other, const isl::map &pairs) {
    return other.earlier ? std::optional(pairs) : std::nullopt;
  });
}

Verdict Dependences::judgeDistances(
    const std::function<bool(const Access &, const Access &, const Distance &)> &isHarmless) const {
  return judge([&](const Access &write, const Access &other, const isl::map &pairs) -> std::optional<isl::map> {
    const isl::map inside = sameUpTo(pairs, outer_);
    if (inside.is_empty())
      return std::nullopt;
    const isl::set deltas = inside.deltas().project_out_all_params();
    Distance distance;
    for (int i = 0; i < static_cast<int>(deltas.tuple_dim()); ++i) {
      const isl::val min = deltas.dim_min_val(i);
      distance.push_back(min.is_int() && min.eq(deltas.dim_max_val(i)) ? std::optional(min.num_si()) : std::nullopt);
    }
    return isHarmless(write, other, distance) ? std::nullopt : std::optional(inside);
  });
}

void Dependences::rely(const Verdict &verdict, Plan &plan) const {
  for (const Check &check : verdict.checks)
    if (std::ranges::find(plan.checks, check.holds, &Check::holds) == plan.checks.end())
      plan.checks.push_back(check);
  for (const auto &[array, boxes] : extents_)
    for (const Box &box : boxes)
      plan.arrays.at(array).add(Touch::RequireDistinct, box);
}

Refusal refusalFor(const std::pair<Access, Access> &conflict) {
  const auto &[write, other] = conflict;
  const std::string &name = write.array->name;
  if (write.array.is(Op::Temporary))
    return {write.site,
            fmt::format("'{}' is carried from one cell to the next, so no loop around it can run in parallel", name),
            kCarriedScalarRemedy};
  if (other.writes || other.bytes == write.bytes)
    return {
        write.site,
        fmt::format("several cells write the same element of '{}' here, so no loop around it can run in parallel",
                    name),
        "have each cell write an element of its own, and gather what it needs; declare a temporary inside the loops",
        {{other.writes ? other.site : write.site, "another cell writes it here"}}};
  return {write.site,
          fmt::format(
              "this writes an element of '{}' that another cell reads, so no loop around it can run in parallel", name),
          "write the results to a second array, or update the cells in red-black order",
          {{other.site, fmt::format("another cell reads '{}' here", name)}}};
}

} // namespace systole
