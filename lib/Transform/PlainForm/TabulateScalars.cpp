// A scalar that a time loop updates from no field, such as a clock or a relaxation factor, is worked out for all steps
// ahead of the loop:
//
//   for t: { u[source] += sin(time); time += dt; }
//
// becomes `for t: times[t + 1] = times[t] + dt; for t: u[source] += sin(times[t])`. See scalars_of_steps.c.
#include "Statements.h"
#include "systole/IR/Build.h"
#include "systole/IR/Temporary.h"

#include <algorithm>
#include <utility>

namespace systole {
namespace {

/// The elements that only the loop's own bodies store to, from each other and from arrays that it never writes.
std::map<Expr, Element> independentScalarsOf(const Loop &loop) {
  std::map<Expr, Element> scalars;
  std::vector<Store> stores;
  for (const Statement &statement : loop.statements)
    if (const auto *body = std::get_if<Body>(&statement))
      std::ranges::copy(body->stores, std::back_inserter(stores));
  for (const Store &store : stores)
    if (store.array.is(Op::Temporary) && isInvariant(store.bytes))
      scalars.insert({store.array, {store.array, store.bytes, store.value.type()}});
  for (const Access &access : accessesOf(loop.statements, {}))
    if (const auto found = scalars.find(access.array);
        found != scalars.end() &&
        (access.earlier || access.bytes != found->second.bytes || (access.writes && !access.loops.empty())))
      scalars.erase(found);

  const std::set<Expr> written = UsedArrays(loop).written;
  const auto needsField = [&](const Store &store) {
    return std::ranges::any_of(collect(std::array{store.value, store.guard}, Op::Load),
                               [&](Expr read) { return written.contains(read[0]) && !scalars.contains(read[0]); });
  };
  for (size_t before = 0; std::exchange(before, scalars.size()) != scalars.size();)
    for (const Store &store : stores)
      if (needsField(store))
        scalars.erase(store.array);
  return scalars;
}

bool isUsedByOthers(const Loop &loop, const std::map<Expr, Element> &scalars) {
  bool isUsed = false;
  forEachBody(loop.statements, [&](const Body &body, const std::vector<const Loop *> &) {
    for (const Store &store : body.stores)
      isUsed |=
          !scalars.contains(store.array) && std::ranges::any_of(collect(expressionsOf(Body{{store}}), Op::Load),
                                                                [&](Expr read) { return scalars.contains(read[0]); });
  });
  return isUsed;
}

/// Leaves the other statements in the loop, and gives the values at the end of a step. `values` are those at its start.
Substitution takeUpdates(Loop &loop, Substitution values) {
  for (Statement &statement : loop.statements) {
    Rewriter toValues([&](Expr e) { return e.is(Op::Load) && values.contains(e[0]) ? values.at(e[0]) : e; });
    if (auto *inner = std::get_if<Loop>(&statement)) {
      rewriteAll(inner->statements, std::ref(toValues));
      continue;
    }
    Body &body = std::get<Body>(statement);
    rewriteAll(body, std::ref(toValues));
    std::erase_if(body.stores, [&](const Store &store) {
      const auto found = values.find(store.array);
      if (found != values.end())
        found->second = named(select(store.guard, store.value, found->second), store.array->name);
      return found != values.end();
    });
  }
  rewriteAll(loop.statements, [](Expr e) { return e; }); // This drops what has become empty.
  return values;
}

std::vector<Statement> tabulated(Loop loop, const std::map<Expr, Element> &scalars) {
  const Expr step = loop.counter, trips = binary(Op::Max, collectTerms(step[1] - step[0]), index(0));
  const Expr number = collectTerms(loop.descending ? step[1] - index(1) - toIndex(step) : toIndex(step) - step[0]);
  Substitution tables, values;
  const auto entryOf = [&](const Element &scalar, Expr at) {
    return Element{tables.at(scalar.array), at * index(bytesOf(scalar.type)), scalar.type};
  };
  for (const auto &[array, scalar] : scalars) {
    tables[array] = localArray(array->name + "_series");
    values[array] = named(load(scalar.type, tables[array], entryOf(scalar, number).bytes, boolean(true)), array->name);
  }
  values = takeUpdates(loop, values);

  Body first, next, last;
  for (const auto &[array, scalar] : scalars) {
    first.stores.push_back(entryOf(scalar, index(0)).write(scalar.read(), loop.site));
    next.stores.push_back(entryOf(scalar, number + index(1)).write(values.at(array), loop.site));
    last.stores.push_back(scalar.write(entryOf(scalar, trips).read(), loop.site));
  }
  std::vector<Statement> ahead = {Loop{step, loop.descending, loop.site, {next}}};
  renewCounters(ahead);
  return {first, ahead[0], loop, last};
}

} // namespace

void tabulateScalars(PlainForm &form) {
  std::vector<Statement> all;
  for (const Statement &statement : form.region.statements) {
    std::optional<Loop> loop;
    if (const auto *own = std::get_if<Loop>(&statement); own && isTimeLoop(*own))
      shareTemporaries(loop.emplace(*own));
    const auto scalars = loop ? independentScalarsOf(*loop) : std::map<Expr, Element>{};
    if (scalars.empty() || !isUsedByOthers(*loop, scalars)) {
      all.push_back(statement);
      continue;
    }
    std::ranges::move(tabulated(*loop, scalars), std::back_inserter(all));
    form.gain(PlainForm::IfItFuses);
  }
  form.region.statements = std::move(all);
}

} // namespace systole
