#include "systole/IR/Temporary.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

constexpr std::int64_t kLongestShortFold = 1024;
constexpr int kOfPlaces = -1; // for the number of a loop
constexpr const char *kNoHostExpression = "<local>";

void editBodies(std::vector<Statement> &statements, const std::function<void(Body &)> &edit) {
  for (Statement &statement : statements)
    if (auto *loop = std::get_if<Loop>(&statement))
      editBodies(loop->statements, edit);
    else
      edit(std::get<Body>(statement));
}

/// With those of the folds inside it, and no more than makes it long.
std::int64_t tripsWithin(Expr node) {
  const Fold fold = Fold::of(node);
  std::int64_t inner = 1;
  walk(node->operands, [&](Expr e) {
    const bool isInside = e.is(Op::Fold) && dependsOn(e, fold.counter);
    inner = isInside ? std::max(inner, tripsWithin(e)) : inner;
    return !e.is(Op::Fold);
  });
  return std::min(std::min(tripsOf(fold.counter).value_or(INT64_MAX), kLongestShortFold + 1) * inner,
                  kLongestShortFold + 1);
}

/// Adds the temporary arrays and the variables of folds that `roots` need, given those that are known to be needed.
void noteUses(const std::vector<Expr> &roots, std::set<Expr> &used) {
  std::set<Expr> seen;
  const std::function<void(Expr)> visit = [&](Expr e) {
    if (!seen.insert(e).second)
      return;
    if (e.is(Op::Carried) || e.is(Op::Temporary))
      used.insert(e);
    if (!e.is(Op::Result))
      return static_cast<void>(std::ranges::for_each(e->operands, visit));
    const Fold fold = Fold::of(e[0]);
    used.insert(fold.variables[static_cast<size_t>(e->value)].self);
    visit(fold.counter);
    visit(fold.proceed);
    for (const Fold::Variable &variable : fold.variables)
      if (used.contains(variable.self)) {
        visit(variable.initial);
        visit(variable.next);
      }
  };
  std::ranges::for_each(roots, visit);
}

Expr withUsedVariables(Expr result, const std::set<Expr> &used) {
  Fold fold = Fold::of(result[0]);
  const Expr wanted = fold.variables[static_cast<size_t>(result->value)].self;
  std::erase_if(fold.variables, [&](const Fold::Variable &v) { return v.self != wanted && !used.contains(v.self); });
  const auto position = std::ranges::find(fold.variables, wanted, &Fold::Variable::self) - fold.variables.begin();
  return named(intern(Op::Result, result.type(), {located(fold.node(), result[0]->site)}, position), result->name);
}

} // namespace

Expr Element::read() const { return named(load(type, array, bytes, boolean(true)), array->name + "_value"); }
Store Element::write(Expr value, Site site) const { return {array, bytes, value, boolean(true), site}; }

Element temporaryElement(const std::string &name, Type type, const std::vector<Expr> &counters, int loop, int number) {
  Expr bytes = index(0), stride = index(bytesOf(type));
  for (const Expr counter : counters | std::views::reverse) {
    bytes = bytes + (toIndex(counter) - counter[0]) * stride;
    if (!counter[0]->variables.empty() || !counter[1]->variables.empty())
      break;
    stride = stride * (counter[1] - counter[0]);
  }
  const Expr array =
      intern(Op::Temporary, Type::Pointer, {}, loop, fmt::format("{} {} {}", number, nameOf(type), name));
  return {named(array, name), collectTerms(bytes), type};
}

Element temporaryElement(const std::string &name, Type type, const std::vector<Expr> &counters) {
  return temporaryElement(name, type, counters, 0, nextAge());
}

Element placesInList(const std::string &name, Type type, const std::vector<Expr> &counters) {
  return temporaryElement(name, type, counters, kOfPlaces, nextAge());
}

bool holdsPlacesInList(Expr array) { return array.is(Op::Temporary) && array->value == kOfPlaces; }

Expr localArray(const std::string &name) { return fresh(Op::Param, Type::Pointer, name, {}, kNoHostExpression); }
bool isLocalArray(Expr array) { return array.is(Op::Param) && array->text == kNoHostExpression; }

std::vector<Expr> temporariesIn(Expr e) { return e->loads ? collect(e, Op::Temporary) : std::vector<Expr>{}; }

void shareTemporaries(Loop &loop) {
  const auto shared = [&](Expr array, Expr bytes) {
    if (!array.is(Op::Temporary))
      return bytes;
    Polynomial rest = toPolynomial(bytes, 64);
    const Polynomial stride = rest.extractFactorOf(loop.counter);
    return (rest + stride * toPolynomial(loop.counter[0], 64)).toExpr();
  };
  Rewriter share([&](Expr e) { return e.is(Op::Load) ? rebuild(e, {e[0], shared(e[0], e[1]), e[2]}) : e; },
                 [](Expr e) { return e->loads ? Expr() : e; });
  rewriteAll(loop.statements, std::ref(share));
  editBodies(loop.statements, [&](Body &body) {
    for (Store &store : body.stores)
      store.bytes = shared(store.array, store.bytes);
  });
}

// One may keep the other alive: a temporary of an inner loop is a variable of its fold, which starts from its home.
void dropUnusedValues(Region &region) {
  std::set<Expr> used;
  const auto isUnused = [&](const Store &store) {
    return store.array.is(Op::Temporary) && !used.contains(store.array);
  };
  Region kept;
  for (size_t known = SIZE_MAX; known != used.size();) {
    known = used.size();
    kept = region;
    editBodies(kept.statements, [&](Body &body) { std::erase_if(body.stores, isUnused); });
    noteUses(expressionsOf(kept), used);
  }
  Rewriter prune([&](Expr e) { return e.is(Op::Result) ? withUsedVariables(e, used) : e; });
  rewriteAll(kept, std::ref(prune)); // This also drops what has become empty.
  region = std::move(kept);
}

bool isLongFold(Expr node) { return node->loads && tripsWithin(node) > kLongestShortFold; }

} // namespace systole
