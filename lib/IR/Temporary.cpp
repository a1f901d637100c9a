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

void dropUnusedTemporaries(Region &region) {
  std::set<Expr> used;
  const auto isUnused = [&](const Store &store) {
    return store.array.is(Op::Temporary) && !used.contains(store.array);
  };
  for (;;) {
    Region kept = region;
    editBodies(kept.statements, [&](Body &body) { std::erase_if(body.stores, isUnused); });
    const std::vector<Expr> arrays = collect(expressionsOf(kept), Op::Temporary);
    if (arrays.size() == used.size()) {
      rewriteAll(kept.statements, [](Expr e) { return e; }); // This drops what has become empty.
      region = std::move(kept);
      return;
    }
    used.insert(arrays.begin(), arrays.end());
  }
}

bool isLongFold(Expr node) { return node->loads && tripsWithin(node) > kLongestShortFold; }

} // namespace systole
