#include "Scatters.h"

#include "Histograms.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

bool readsStored(Expr e, const Body &body) {
  return std::ranges::any_of(collect(e, Op::Load),
                             [&](Expr read) { return std::ranges::count(body.stores, read[0], &Store::array) > 0; });
}

bool isStoredElement(Expr read, const Store &store) {
  return read[0] == store.array && toPolynomial(read[1] - store.bytes, 64).isZero();
}

/// The condition under which each element's new value comes from no other that the nest stores to. In
/// `u[i] += a; u[i + w] += b`, the second takes the first's value if w is 0.
Expr whenElementsAreApart(Body body, const Plan &plan) {
  if (std::ranges::any_of(placesOf(body),
                          [&](Expr place) { return readsStored(place[1], body) || readsStored(place[2], body); }))
    return boolean(false);
  Substitution coincidences;
  Expr when = boolean(true);
  for (const Expr choice : collect(expressionsOf(body), Op::Select))
    for (const Expr test : conjunctsOf(choice[0]))
      if (test.is(Op::Eq) && isInvariant(test) && std::ranges::count(body.stores, choice[1], &Store::value) > 0 &&
          coincidences.emplace(test, boolean(false)).second)
        when = both(when, negate(test));
  Rewriter assume = substituter(std::move(coincidences));
  rewriteAll(body, std::ref(assume));
  const bool areApart = std::ranges::all_of(body.stores, [&](const Store &store) {
    return !plan.arrays.at(store.array).mixed &&
           std::ranges::all_of(collect(std::array{store.value, store.guard}, Op::Load),
                               [&](Expr read) { return !readsStored(read, body) || isStoredElement(read, store); });
  });
  return areApart ? when : boolean(false);
}

/// As with `x[s] += speed[s]`: only the entry that reads an element stores to it, and so after its loads.
bool isEntrysOwn(Expr read, const Nest &nest) {
  Polynomial rest = expandAddress(read[1]);
  const Expr counter = nest.loops.size() == 1 ? nest.loops[0].counter : Expr();
  const auto stride = counter ? rest.extractFactorOf(counter).asConstant() : std::nullopt;
  const bool isApart =
      nest.loops.empty() || (stride && std::abs(*stride) >= bytesOf(read.type()) && !nest.varies(rest.toExpr()));
  return std::ranges::all_of(nest.body.stores, [&](const Store &store) {
    const auto gap = (expandAddress(store.bytes) - expandAddress(read[1])).asConstant();
    return store.array != read[0] ||
           (isApart && gap &&
            (!stride ||
             std::abs(*gap) + std::max(bytesOf(read.type()), bytesOf(store.value.type())) <= std::abs(*stride)));
  });
}

/// A survey makes the loads without the stores.
void requireSurveyable(const Nest &nest) {
  std::vector<Expr> roots = expressionsOf(nest.body), steering;
  std::ranges::copy(placesOf(nest.body), std::back_inserter(roots));
  for (const Expr read : collect(roots, Op::Load))
    steering.insert(steering.end(), {read[1], read[2]});
  for (const Expr fold : collect(roots, Op::Fold))
    steering.insert(steering.end(), {fold[0], fold[1]});
  for (const Expr read : collect(steering, Op::Load))
    if (!isEntrysOwn(read, nest))
      throw Refusal{
          read->site,
          fmt::format("which elements this list of sources touches depends on '{}', which it changes as it goes",
                      read[0]->name),
          "work out the places in a loop of their own, before this one"};
}

} // namespace

bool isScattered(Model &model, const Access &access, const Plan &plan) {
  if (!access.writes || access.bytes->loads)
    return access.writes;
  if (!expandAddress(access.bytes).hasAtom([](Expr atom) { return !isInvariant(atom) && !atom.is(Op::Counter); }) &&
      std::ranges::none_of(coefficientsOf(expandAddress(access.bytes)),
                           [](const auto &term) { return term.first.size() > 1; }))
    return false;
  const auto array = plan.arrays.find(access.array);
  model.extendBudget();
  const Layout layout(model, {access}, array == plan.arrays.end() ? 1 : unitOf(array->second));
  return !isBounded(model.relaxed(layout.touchedBy(access).may));
}

Scatters findScatters(Model &model, const std::vector<Statement> &statements, const std::vector<Access> &accesses,
                      const RotatingBuffers &buffers, const Plan &plan) {
  std::vector<Access> scatters;
  std::ranges::copy_if(accesses, std::back_inserter(scatters),
                       [&](const Access &access) { return isScattered(model, access, plan); });
  if (scatters.empty())
    return {};
  // A stencil reads some array at several places that move with its cells.
  std::map<std::pair<size_t, Expr>, std::set<Expr>> places;
  std::set<size_t> stencils;
  for (const Access &access : accesses) {
    if (access.writes || access.loops.empty() || access.bytes->loads ||
        !dependsOn(access.bytes, access.loops.back().counter) ||
        std::ranges::count(scatters, access.body, &Access::body) > 0)
      continue;
    const std::vector<Expr> counters = access.counters();
    std::set<Expr> &own = places[{access.body, access.array}];
    own.insert(access.bytes);
    if (own.size() > 1 ||
        !std::ranges::all_of(access.bytes->variables, [&](Expr v) { return std::ranges::count(counters, v) > 0; }))
      stencils.insert(access.body);
  }
  std::set<Expr> fields;
  for (const Access &access : buffers.toArrays(accesses))
    if (stencils.contains(access.body) && !access.array.is(Op::Temporary))
      fields.insert(access.array);
  std::vector<const Body *> bodies;
  forEachBody(statements, [&](const Body &body, const std::vector<const Loop *> &) { bodies.push_back(&body); });
  Scatters found;
  for (const Access &scatter : scatters) {
    const bool isList = fields.contains(buffers.toArrays({scatter})[0].array);
    if (isList)
      found.lists.insert(scatter.array);
    if (isList || (!scatter.array.is(Op::Temporary) && changesTo(scatter.array, *bodies.at(scatter.body))))
      found.arrays.insert(scatter.array);
    else if (scatter.bytes->loads) // Any other is refused with its footprint, unless its nest's layout bounds it.
      throw scatteredWrite(scatter);
  }
  return found;
}

std::vector<Expr> placesOf(const Body &body) {
  std::vector<Expr> places;
  for (const Store &store : body.stores) {
    std::vector<Expr> conditions = conjunctsOf(store.guard);
    std::erase_if(conditions, [&](Expr condition) {
      return std::ranges::any_of(collect(condition, Op::Load), [&](Expr read) { return read[0] == store.array; });
    });
    places.push_back(intern(Op::Load, store.value.type(), {store.array, store.bytes, allOf(conditions)}));
  }
  return places;
}

Launch launchOfScatter(Model &model, const Nest &nest, const std::vector<NestLoop> &outer, const Knowledges &knowledge,
                       const Plan &plan) {
  requireSurveyable(nest);
  Launch launch = launchOf(nest);
  launch.algorithm = Scatter{};
  prepareLaunch(model, launch, outer, knowledge);
  const std::vector<Expr> counters = launch.nest.counters();
  launch.threadAxes = {counters.rbegin(), counters.rend()};
  launch.algorithm = Scatter{placesOf(launch.nest.body), whenElementsAreApart(launch.nest.body, plan)};
  return launch;
}

void freeItsOrder(Launch &launch, const Plan &plan) {
  const Body &body = launch.nest.body;
  std::map<Expr, size_t> made;
  std::vector<Scatter::Change> changes;
  for (const Store &store : body.stores) {
    const auto all = changesTo(store.array, body);
    if (!all ||
        (all->front().op != Op::Constant && (bytesOf(store.value.type()) < 4 || plan.arrays.at(store.array).mixed)))
      return;
    changes.push_back(all->at(made[store.array]++));
  }
  std::get<Scatter>(launch.algorithm).changes = std::move(changes);
}

} // namespace systole
