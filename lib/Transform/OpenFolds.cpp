// A fold is one thread's work. A long one that stands alone, such as a dot product, must be shared among threads, so
// it becomes a loop again, with its variables in temporary arrays.
#include "systole/IR/Build.h"
#include "systole/IR/Contraction.h"
#include "systole/IR/Rewrite.h"
#include "systole/IR/Temporary.h"
#include "systole/Transform/Passes.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kMaxTaps = 32, kFewCells = 16;

/// The body of a fold's loop, with variable i in places[i].
Body tripOf(const Fold &fold, const std::vector<Store> &places, Site site) {
  Substitution elements;
  for (size_t i = 0; i < places.size(); ++i)
    elements[fold.variables[i].self] = Element{places[i].array, places[i].bytes, places[i].value.type()}.read();
  Rewriter inMemory = substituter(elements);
  Body body = {places};
  for (size_t i = 0; const Fold::Variable &variable : fold.variables) {
    body.stores[i].value = inMemory(variable.next);
    body.stores[i++].site = variable.self->site ? variable.self->site : site;
  }
  return body;
}

/// Where a trip only runs another fold, as over the rows of a grid, that one joins the nest.
void deepen(Nest &nest) {
  for (;;) {
    const std::vector<Store> &stores = nest.body.stores;
    if (!stores[0].value.is(Op::Result))
      return;
    const Expr node = stores[0].value[0];
    const Fold fold = Fold::of(node);
    if (!isTrue(fold.proceed) || tripsOf(fold.counter).value_or(INT64_MAX) <= kMaxTaps || fold.counter->loads ||
        fold.variables.size() != stores.size())
      return;
    std::vector<Store> places = stores;
    for (const Store &store : stores) {
      const auto number = static_cast<size_t>(store.value->value);
      if (!store.value.is(Op::Result) || store.value[0] != node ||
          fold.variables[number].initial != Element{store.array, store.bytes, store.value.type()}.read() ||
          std::ranges::any_of(temporariesIn(fold.variables[number].next),
                              [&](Expr array) { return std::ranges::count(stores, array, &Store::array) > 0; }))
        return;
      places[number] = store;
    }
    nest.loops.push_back({fold.counter, fold.descending, node->site});
    nest.body = tripOf(fold, places, node->site);
  }
}

/// The tap loops and inner products of a grid's cells, by their counters' `value`. A global `sum` is left with the last
/// cell's, so a copy of its fold follows the nest. That is little work, and must round as the cell did.
std::set<std::int64_t> foldsOfCells(const std::vector<Statement> &statements) {
  std::set<std::int64_t> found;
  forEachBody(statements, [&](const Body &body, const std::vector<const Loop *> &loops) {
    for (const Expr fold : loops.empty() ? std::vector<Expr>{} : collect(expressionsOf(body), Op::Fold)) {
      std::vector<Expr> cells;
      for (const Loop *loop : loops)
        if (dependsOn(fold, loop->counter) && tripsOf(loop->counter).value_or(INT64_MAX) > kFewCells)
          cells.push_back(loop->counter);
      if (cells.size() > 1 ||
          std::ranges::any_of(collect(fold, Op::Load), [&](Expr read) { return slides(read, fold[0], cells); }))
        found.insert(fold[0]->value);
    }
  });
  return found;
}

/// The first long fold that is inside no other.
Expr loneFoldIn(const Body &body, const std::set<std::int64_t> &exempt = {}) {
  const std::vector<Expr> folds = collect(expressionsOf(body), Op::Fold);
  const auto isBound = [&](Expr variable) {
    return variable.is(Op::Carried) || std::ranges::any_of(folds, [&](Expr fold) { return fold[0] == variable; });
  };
  const auto found = std::ranges::find_if(folds, [&](Expr fold) {
    return isLongFold(fold) && !exempt.contains(fold[0]->value) && std::ranges::none_of(fold->variables, isBound);
  });
  return found != folds.end() ? *found : Expr();
}

/// The bodies of a nest that has too few cells to give its long folds a thread each.
std::vector<Body> fewCellsOf(const Statement &statement) {
  const auto nest = asNest(statement);
  if (!nest || !loneFoldIn(nest->body))
    return {};
  std::vector<Substitution> cells = {{}};
  for (const NestLoop &loop : nest->loops) {
    const std::int64_t trips = tripsOf(loop.counter).value_or(kFewCells + 1);
    if (trips > kFewCells / std::max<std::ptrdiff_t>(std::ssize(cells), 1))
      return {};
    std::vector<Substitution> longer;
    for (const Substitution &cell : cells)
      for (std::int64_t trip = 0; trip < trips; ++trip)
        longer.emplace_back(cell)[loop.counter] = convert(
            loop.counter.type(), substitute(loop.counter[0], cell) + index(loop.descending ? trips - 1 - trip : trip));
    cells = std::move(longer);
  }
  std::vector<Body> bodies(cells.size(), nest->body);
  for (size_t i = 0; i < cells.size(); ++i) {
    Rewriter inCell = substituter(cells[i]);
    rewriteAll(bodies[i], std::ref(inCell));
  }
  return bodies;
}

} // namespace

std::vector<Statement> openFold(Body body, Expr node, const std::vector<Expr> &counters) {
  const Fold fold = Fold::of(node);
  if (!isTrue(fold.proceed))
    throw Refusal{node->site, "this loop over the data is left early, so each cell must wait for the ones before",
                  "let it run to its end, without the break"};
  Body start;
  Substitution results;
  for (size_t i = 0; const Fold::Variable &variable : fold.variables) {
    // A total that the source keeps in an element goes by its array's name.
    const Element element = temporaryElement(variable.self->text.empty() ? variable.self->name : variable.self->text,
                                             variable.self.type(), counters);
    start.stores.push_back(element.write(variable.initial, node->site));
    results[resultOf(node, i++)] = element.read();
  }
  Nest nest = {{{fold.counter, fold.descending, node->site}}, tripOf(fold, start.stores, node->site)};
  deepen(nest);
  Rewriter useResults = substituter(results);
  rewriteAll(body, std::ref(useResults));
  return {start, asStatement(nest), body};
}

std::vector<Statement> openLoneFolds(const std::vector<Statement> &statements) {
  const std::set<std::int64_t> ofCells = foldsOfCells(statements);
  std::vector<Statement> opened;
  for (const Statement &statement : statements) {
    const std::vector<Body> bodies = fewCellsOf(statement);
    if (bodies.empty())
      opened.push_back(statement);
    for (const Body &body : bodies) {
      opened.emplace_back(body);
      while (const Expr node = loneFoldIn(std::get<Body>(opened.back()), ofCells)) {
        const std::vector<Statement> parts = openFold(std::get<Body>(opened.back()), node, {});
        opened.pop_back();
        opened.insert(opened.end(), parts.begin(), parts.end());
      }
    }
  }
  return opened;
}

} // namespace systole
