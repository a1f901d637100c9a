#include "MovingCells.h"

#include "systole/IR/Build.h"
#include "systole/Polyhedral/Accesses.h"

#include <algorithm>

namespace systole {
namespace {

/// A counter for all the values that a subscript takes in the time loop.
Expr counterOver(Model &model, const Polynomial &subscript, Expr step) {
  const isl::id name(model.ctx(), "s0");
  const Value value = model.valueOf(subscript);
  const Truth steps = model.domainOf({step});
  const isl::set places =
      steps.it.intersect(steps.facts)
          .intersect(value.facts)
          .intersect(model.parameter(name).eq_set(value.it))
          .unbind_params(isl::multi_id(isl::space::unit(model.ctx()).add_unnamed_tuple(1), isl::id_list(name)));
  const std::optional<Box> box = model.boxAround(model.eliminate(places));
  return box ? fresh(Op::Counter, Type::I64, "place",
                     {box->ranges[0].first, collectTerms(box->ranges[0].last + index(1))})
             : Expr();
}

} // namespace

std::optional<MaskedNest> alongItsPath(const Plan &plan, const Nest &nest, const std::vector<Polynomial> &strides,
                                       Expr step) {
  const Store &store = nest.body.stores.front();
  if (!nest.loops.empty() || store.bytes->loads || !dependsOn(store.bytes, step))
    return std::nullopt;
  const int size = bytesOf(store.value.type());
  MaskedNest masked = {nest, boolean(true)};
  Model model(plan.precision);
  Polynomial shift; // in elements, from the moving cell to that of the nest
  const std::vector<Polynomial> subscripts = subscriptsOf(expandAddress(store.bytes).dividedBy(size), strides);
  for (size_t i = 0; i < subscripts.size(); ++i) {
    if (!dependsOn(subscripts[i].toExpr(), step))
      continue;
    const Expr counter = counterOver(model, subscripts[i], step);
    if (!counter)
      return std::nullopt;
    masked.nest.loops.push_back({counter, false, store.site});
    masked.mask = both(masked.mask, equal(counter, subscripts[i].toExpr()));
    shift += (Polynomial::atom(counter) - subscripts[i]) * strides[i];
  }
  // The shift is zero under the mask, so it may go wherever it takes the step out of an address.
  const auto atCell = [&](Expr bytes, Type type) {
    const Expr shifted = (expandAddress(bytes) + shift * bytesOf(type)).toExpr();
    return bytes->loads || dependsOn(shifted, step) ? bytes : shifted;
  };
  Rewriter reads([&](Expr e) { return e.is(Op::Load) ? rebuild(e, {e[0], atCell(e[1], e.type()), e[2]}) : e; });
  rewriteAll(masked.nest.body, std::ref(reads));
  for (Store &each : masked.nest.body.stores)
    each.bytes = atCell(each.bytes, each.value.type());
  return masked;
}

bool followsAPath(Expr guard, Expr step) {
  return step && std::ranges::any_of(conjunctsOf(guard), [&](Expr test) {
           return test.is(Op::Eq) && dependsOn(test, step) &&
                  std::ranges::any_of(test->operands, [&](Expr side) { return side.is(Op::Counter) && side != step; });
         });
}

} // namespace systole
