// One loop over all w * h cells that finds its place as i / w and i % w is two loops, in the same order.
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"

#include <algorithm>

namespace systole {
namespace {

/// A smaller literal divisor is a rate or a number of channels, and no width.
constexpr std::int64_t kMinWidth = 16;

/// Sizes are taken apart even where they are unsigned: split() checks that the result is the same.
Polynomial factored(Expr size) {
  return toPolynomial(toIndex(size), 64, [](Expr atom) {
    return mayWrap(atom) && atom->op != Op::Convert ? std::optional(toResidue(atom)) : std::nullopt;
  });
}

std::optional<Polynomial> quotientOf(Polynomial total, const Polynomial &width) {
  if (width.isZero())
    return std::nullopt;
  const auto &[lead, factor] = *width.terms().begin();
  Polynomial quotient;
  constexpr int kMaxTerms = 16;
  for (int terms = 0; !total.isZero(); ++terms) {
    const auto next = std::ranges::find_if(total.terms(), [&, &lead = lead, factor = factor](const auto &term) {
      return std::ranges::includes(term.first, lead) && term.second % factor == 0;
    });
    if (next == total.terms().end() || terms == kMaxTerms)
      return std::nullopt;
    Monomial rest;
    std::ranges::set_difference(next->first, lead, std::back_inserter(rest));
    const Polynomial term(rest, next->second / factor);
    quotient += term;
    total = total - term * width;
  }
  return quotient;
}

std::vector<Expr> divisionsIn(const std::vector<Expr> &roots, Expr counter) {
  std::vector<Expr> divisions;
  walk(roots, [&](Expr e) {
    if ((e.is(Op::Div) || e.is(Op::Rem)) && isInteger(e.type()) && bytesOf(e.type()) >= bytesOf(counter.type()) &&
        e[0] == convert(e.type(), counter) && isInvariant(e[1]))
      divisions.push_back(e);
    return dependsOn(e, counter);
  });
  return divisions;
}

bool split(Loop &loop, std::vector<Trap> &traps, std::vector<Check> &checks) {
  const Expr flat = loop.counter;
  if (flat[0] != index(0) || !isInvariant(flat[1]) || !loop.rings.empty())
    return false;
  std::vector<Expr> uses, stored;
  bool revisits = false; // It sweeps the same cells in each iteration, as a time loop does.
  forEachBody(loop.statements, [&](const Body &body, const std::vector<const Loop *> &) {
    std::ranges::copy(expressionsOf(body), std::back_inserter(uses));
    std::ranges::transform(body.stores, std::back_inserter(stored), &Store::bytes);
    for (const Store &store : body.stores)
      revisits |= !store.array.is(Op::Temporary) && !store.bytes->variables.empty() && !dependsOn(store.bytes, flat);
  });
  const std::vector<Expr> divisions = divisionsIn(uses, flat);

  // The narrowest width first, so that i / (w * h) is left for the loop over rows.
  Polynomial width, rows;
  const auto extent = [](const Polynomial &p) { return std::pair(p.terms().begin()->first.size(), p.content()); };
  for (const Expr division : divisions)
    if (const Polynomial by = factored(division[1]); const auto quotient = quotientOf(factored(flat[1]), by))
      if (by.content() > 0 && by.asConstant().value_or(kMinWidth) >= kMinWidth &&
          (width.isZero() || extent(by) < extent(width)))
        width = by, rows = *quotient;
  // Stores through such a place could not be told apart, so there the count is taken for a whole number of rows.
  for (const Expr division : revisits ? std::vector<Expr>{} : divisionsIn(stored, flat))
    if (const Polynomial by = factored(division[1]); width.isZero() && !by.asConstant())
      width = by, rows = Polynomial::atom(binary(Op::Div, flat[1], by.toExpr()));
  if (width.isZero())
    return false;

  const Type type = flat.type();
  const Expr row = fresh(Op::Counter, type, flat->name + "_row", {index(0), rows.toExpr()}),
             column = fresh(Op::Counter, type, flat->name + "_column", {index(0), width.toExpr()});
  Expr same = both(lessEqual(index(0), column[1]), equal(row[1] * column[1], flat[1]));
  Substitution places = {{flat, row * width.toExpr(type) + column}};
  for (const Expr division : divisions) {
    const auto multiple = quotientOf(factored(division[1]), width);
    if (!multiple)
      continue;
    const Type wide = division.type();
    const Expr y = convert(wide, row), x = convert(wide, column), lines = multiple->toExpr(wide);
    same = both(same, equal(toIndex(division[1]), multiple->toExpr() * column[1]));
    places[division] = division.is(Op::Div) ? binary(Op::Div, y, lines)
                       : *multiple == 1     ? x
                                            : binary(Op::Rem, y, lines) * width.toExpr(wide) + x;
    if (*multiple == 1 && !division->name.empty())
      (division.is(Op::Div) ? row : column)->name = division->name;
  }
  const auto isEmpty = [](Expr counter) { return lessEqual(counter[1], index(0)); };
  checks.push_back({either(same, both(isEmpty(flat), either(isEmpty(row), isEmpty(column)))),
                    "the cells that the loop counts are not a whole number of rows"});

  Rewriter rewrite({}, [&](Expr e) { return places.contains(e) ? places.at(e) : dependsOn(e, flat) ? Expr() : e; });
  rewriteAll(loop.statements, std::ref(rewrite));
  for (Trap &trap : traps)
    trap.reached = rewrite(trap.reached);
  loop.statements = {Loop{column, loop.descending, loop.site, std::move(loop.statements)}};
  loop.counter = row;
  return true;
}

void splitAll(std::vector<Statement> &statements, std::vector<Trap> &traps, std::vector<Check> &checks) {
  for (Statement &statement : statements)
    if (auto *loop = std::get_if<Loop>(&statement)) {
      while (split(*loop, traps, checks))
        continue;
      splitAll(loop->statements, traps, checks);
    }
}

} // namespace

void splitFlatLoops(Region &region) { splitAll(region.statements, region.traps, region.checks); }

} // namespace systole
