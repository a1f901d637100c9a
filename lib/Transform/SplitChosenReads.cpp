// A read whose place the data chooses among a few neighbours is a choice among reads, each at a fixed offset:
//
//   u[y * w + (c > 0 ? x - 1 : x + 1)]    becomes    c > 0 ? u[y * w + x - 1] : u[y * w + x + 1]
//
// See test/differential/chosen_neighbours.c.
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"

namespace systole {
namespace {

constexpr int kMaxChoices = 9; // a cell and all around it

/// What a read's address and guard may assume, if a condition holds.
struct Case {
  Expr condition;
  Substitution known;
};

/// The first part of an address that holds data, and is not arithmetic on integers. Empty if there is none.
Expr deciderOf(Expr bytes) {
  Expr found;
  walk(bytes, [&](Expr e) {
    if (!found && isData(e) && (e->op < Op::Convert || !isInteger(e.type())))
      found = e;
    return !found && isData(e);
  });
  // A test of the border, as in `x + dx < w`, is the same for most cells once dx is known.
  const Expr inner = found && isComparison(found) ? deciderOf(found[isData(found[0]) ? 0 : 1]) : Expr();
  return inner && (inner.type() == Type::Bool || (inner.is(Op::Load) && inner[0].is(Op::Table))) ? inner : found;
}

/// For a condition, and for an entry of a short constant table, such as `dx[direction]`. Otherwise there are none.
std::vector<Case> casesOf(Expr decider, Expr read) {
  if (decider.type() == Type::Bool)
    return {{decider, {{decider, boolean(true)}}}, {negate(decider), {{decider, boolean(false)}}}};
  const auto entryOf = [](Expr e) {
    const bool isShort =
        e.is(Op::Load) && e[0].is(Op::Table) && e[0][0].type() == e.type() && std::ssize(e[0]->operands) <= kMaxChoices;
    return isShort ? divideExactly(e[1], bytesOf(e.type())) : std::nullopt;
  };
  const std::optional<Expr> entry = entryOf(decider);
  std::vector<Case> cases;
  for (std::int64_t at = 0; entry && at < std::ssize(decider[0]->operands); ++at) {
    Case &one = cases.emplace_back(equal(*entry, index(at)));
    for (const Expr other : collect(read, Op::Load))
      if (entryOf(other) == entry)
        one.known[other] = load(other.type(), other[0], index(at * bytesOf(other.type())), boolean(true));
  }
  return cases;
}

/// Empty if that would take more reads than are `left`, or if one does not move with the cell.
Expr asChoice(Expr read, int &left) {
  if (!read.is(Op::Load)) // It is never made.
    return read;
  const Expr decider = deciderOf(read[1]);
  if (!decider)
    return --left < 0 || read[1]->variables.empty() ? Expr() : read;
  Expr value;
  for (const auto &[condition, known] : casesOf(decider, read)) {
    Rewriter inCase = substituter(known);
    const Expr own = asChoice(rebuild(read, {read[0], inCase(read[1]), both(inCase(read[2]), condition)}), left);
    if (!own)
      return {};
    value = value ? select(condition, own, value) : own;
  }
  return value;
}

} // namespace

void splitChosenReads(Region &region) {
  Rewriter split([](Expr read) {
    int left = kMaxChoices;
    const bool isChosen = read.is(Op::Load) && !read[0].is(Op::Table) && isData(read[1]);
    const Expr choice = isChosen ? asChoice(read, left) : Expr();
    return choice ? named(choice, read->name) : read;
  });
  rewriteAll(region, std::ref(split));
}

} // namespace systole
