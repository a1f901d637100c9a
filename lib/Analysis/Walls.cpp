#include "Walls.h"

#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {
namespace {

constexpr size_t kMaxWallStores = 8; // to one array

/// Nothing unless the access is made in every cell, and is linear in the counters.
std::optional<Walk> walkOf(const Access &access, const Nest &nest) {
  const auto varies = [](Expr e) { return !isInvariant(e); };
  Polynomial origin = expandAddress(access.bytes);
  Walk walk = {access.array, access.writes};
  for (const Expr counter : nest.counters()) {
    const Polynomial stride = origin.extractFactorOf(counter);
    if (stride.hasAtom(varies) || varies(counter[0]) || varies(counter[1]))
      return std::nullopt;
    walk.ranges.push_back({counter[0], collectTerms(counter[1] - index(1)), stride.toExpr()});
  }
  if (!isTrue(access.guard) || origin.hasAtom(varies))
    return std::nullopt;
  walk.origin = origin.toExpr();
  return walk;
}

bool liesApart(const Walk &a, const Walk &b) {
  return a.ranges != b.ranges || !toPolynomial(a.origin - b.origin, 64).asConstant();
}

} // namespace

bool checkAsWall(Nest nest, Expr when, Plan &plan) {
  const auto serialLoops =
      static_cast<int>(std::ranges::stable_partition(nest.loops, std::logical_not(), &NestLoop::serial).size());
  std::vector<Expr> conditions = conjunctsOf(when);
  std::erase_if(conditions, [](Expr condition) { return !isInvariant(condition); });
  std::vector<CellCheck> checks;
  bool isWall = false;
  for (const auto &[array, accesses] : byArray(accessesOf(nest.body, nest.loops))) {
    const auto stores = static_cast<size_t>(std::ranges::count(accesses, true, &Access::writes));
    if (stores == 0)
      continue;
    if (stores > kMaxWallStores || accesses.size() > 2 * stores)
      return false;
    CellCheck &check = checks.emplace_back(array->name, bytesOf(accesses[0].type), serialLoops, allOf(conditions));
    for (const Access &access : accesses) {
      std::optional<Walk> walk = walkOf(access, nest);
      if (!walk || bytesOf(access.type) != check.bytes)
        return false;
      walk->array = {}; // Arrays of one shape share a check.
      isWall |= !check.walks.empty() && liesApart(*walk, check.walks[0]);
      check.walks.push_back(std::move(*walk));
    }
  }
  if (!isWall || nest.loops.empty())
    return false;
  for (const CellCheck &check : checks)
    if (std::ranges::none_of(plan.cellChecks, [&](const CellCheck &other) {
          return std::tie(other.bytes, other.serialLoops, other.when, other.walks) ==
                 std::tie(check.bytes, check.serialLoops, check.when, check.walks);
        }))
      plan.cellChecks.push_back(check);
  return true;
}

} // namespace systole
