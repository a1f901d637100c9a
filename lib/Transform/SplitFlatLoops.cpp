// One loop over all w * h cells that finds its place as i / w and i % w is two loops, in the same order.
#include "SplitFlatLoops.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"

#include <algorithm>

namespace systole {
namespace {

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

bool isCount(Expr e, Expr counter) {
  return isInteger(e.type()) && bytesOf(e.type()) >= bytesOf(counter.type()) && e == convert(e.type(), counter);
}

/// `(i + 1) % w`, which is how the last column is often told.
bool isNextColumn(Expr e, Expr counter) {
  return e.is(Op::Rem) && e[0].is(Op::Add) && asInteger(e[0][1]) == 1 && isCount(e[0][0], counter);
}

/// The value of `i % w` or `(i + 1) % w` in a column.
Expr remainderIn(Expr division, Expr flat, Expr column, const Polynomial &width) {
  const Type type = division.type();
  return !isNextColumn(division, flat)
             ? column
             : select(equal(column, (width - 1).toExpr(type)), zero(type), column + integer(type, 1));
}

/// Restates tests such as `i < w` and `i >= n - w` on the row, and returns what that assumes.
Expr compareRows(const std::vector<Expr> &roots, Expr flat, Expr row, const Polynomial &width, Substitution &places) {
  Expr assumed = boolean(true);
  for (const Op op : {Op::Lt, Op::Le})
    for (const Expr test : collect(roots, op)) {
      const bool isBelow = isCount(test[0], flat);
      const Expr limit = test[isBelow ? 1 : 0];
      if (!isCount(test[isBelow ? 0 : 1], flat) || !isInvariant(limit) ||
          (flat.type() == Type::U32 && limit.type() == Type::I32))
        continue;
      const std::int64_t excess = isBelow == (op == Op::Le) ? 1 : 0; // `i <= n` is `i < n + 1`
      if (const auto rows = quotientOf(factored(limit) + excess, width)) {
        const Expr first = rows->toExpr(), isExact = equal(toIndex(limit), first * width.toExpr() - index(excess));
        // An unsigned limit below zero is above every cell.
        const Expr wraps = isSigned(limit.type()) ? boolean(false) : less(first, index(excess));
        assumed = both(assumed, select(wraps, lessEqual(convert(limit.type(), flat[1]), limit), isExact));
        const Expr isInRowsBefore = either(less(toIndex(row), first), wraps);
        places[test] = isBelow ? isInRowsBefore : negate(isInRowsBefore);
      }
    }
  return assumed;
}

/// The rows that a flat loop covers, but for some cells `before` its first and `after` its last.
struct Rows {
  Polynomial first = 0, end = 0;
  std::int64_t before = 0, after = 0;
};

/// A loop from `w + 1` may as well start at `w`, if it skips the cells with `i % w == 0` anyway.
std::optional<Rows> rowsOf(Expr flat, const Polynomial &width, const std::vector<Expr> &divisions,
                           const std::vector<Expr> &guards) {
  const auto skips = [&](const Polynomial &column) {
    Substitution places;
    for (const Expr division : divisions)
      if (division.is(Op::Rem) && factored(division[1]) == width)
        places[division] = remainderIn(division, flat, column.toExpr(division.type()), width);
    return std::ranges::all_of(guards, [&](Expr guard) { return isFalse(substitute(guard, places)); });
  };
  const Polynomial start = factored(flat[0]), stop = factored(flat[1]);
  const std::int64_t before = quotientOf(start, width) ? 0 : 1, after = quotientOf(stop, width) ? 0 : 1;
  const std::optional<Polynomial> first = quotientOf(start - before, width), end = quotientOf(stop + after, width);
  if (!first || !end || first->asConstant().value_or(0) < 0 || (before > 0 && !skips(0)) ||
      (after > 0 && !skips(width - 1)))
    return std::nullopt;
  return Rows{*first, *end, before, after};
}

/// In a loop over one row, `(x + 1) % w` is a periodic border.
bool wrapsAround(Expr division, Expr flat, const Rows &rows) {
  return isNextColumn(division, flat) && (rows.end - rows.first).asConstant().value_or(kMinWidth) < kMinWidth;
}

/// For a cell's place in its plane, `i % p` or `i - i / p * p`: that division by p.
Expr divisionByPlane(Expr place, Expr flat) {
  for (const Expr division : isInteger(place.type()) ? divisionsIn({place}, flat) : std::vector<Expr>{}) {
    const Polynomial rest = toResidue(division[0]) - Polynomial::atom(division) * toResidue(division[1]);
    if (isCount(division[0], flat) && division.type() == place.type() &&
        (division.is(Op::Rem) ? division == place : toResidue(place) == rest))
      return division;
  }
  return {};
}

bool split(Loop &loop, std::vector<Trap> &traps, std::vector<Check> &checks) {
  const Expr flat = loop.counter;
  if (!isInvariant(flat[0]) || !isInvariant(flat[1]) || !loop.rings.empty())
    return false;
  std::vector<Expr> uses, stored, guards;
  bool revisits = false; // It sweeps the same cells in each iteration, as a time loop does.
  forEachBody(loop.statements, [&](const Body &body, const std::vector<const Loop *> &) {
    std::ranges::copy(expressionsOf(body), std::back_inserter(uses));
    std::ranges::transform(body.stores, std::back_inserter(stored), &Store::bytes);
    std::ranges::transform(body.stores, std::back_inserter(guards), &Store::guard);
    for (const Store &store : body.stores)
      revisits |= !store.array.is(Op::Temporary) && !store.bytes->variables.empty() && !dependsOn(store.bytes, flat);
  });
  const std::vector<Expr> divisions = divisionsIn(uses, flat);

  // The narrowest width first, so that i / (w * h) is left for the loop over rows.
  Polynomial width;
  Rows rows;
  const auto extent = [](const Polynomial &p) { return std::pair(p.terms().begin()->first.size(), p.content()); };
  for (const Expr division : divisions)
    if (const Polynomial by = factored(division[1]); const auto whole = rowsOf(flat, by, divisions, guards))
      if (!wrapsAround(division, flat, *whole) && by.content() > 0 &&
          by.asConstant().value_or(kMinWidth) >= kMinWidth && (width.isZero() || extent(by) < extent(width)))
        width = by, rows = *whole;
  // Stores through such a place could not be told apart, so there the count is taken for a whole number of rows.
  for (const Expr division : revisits || flat[0] != index(0) ? std::vector<Expr>{} : divisionsIn(stored, flat))
    if (const Polynomial by = factored(division[1]);
        width.isZero() && !isNextColumn(division, flat) && !by.asConstant())
      width = by, rows.end = Polynomial::atom(binary(Op::Div, flat[1], by.toExpr()));
  if (width.isZero())
    return false;

  const Type type = flat.type();
  const Expr row = fresh(Op::Counter, type, flat->name + "_row", {rows.first.toExpr(), rows.end.toExpr()}),
             column = fresh(Op::Counter, type, flat->name + "_column", {index(0), width.toExpr()});
  Expr same = both(lessEqual(index(0), column[1]), equal(row[1] * column[1], flat[1] + index(rows.after)));
  same = both(same, both(lessEqual(index(0), row[0]), equal(row[0] * column[1], flat[0] - index(rows.before))));
  Substitution places = {{flat, row * width.toExpr(type) + column}};
  for (const Expr division : divisions) {
    const auto multiple = quotientOf(factored(division[1]), width);
    if (!multiple || (isNextColumn(division, flat) && *multiple != 1))
      continue;
    const Type wide = division.type();
    const Expr y = convert(wide, row), x = convert(wide, column), lines = multiple->toExpr(wide);
    same = both(same, equal(toIndex(division[1]), multiple->toExpr() * column[1]));
    places[division] = division.is(Op::Div) ? binary(Op::Div, y, lines)
                       : *multiple == 1     ? remainderIn(division, flat, x, width)
                                            : binary(Op::Rem, y, lines) * width.toExpr(wide) + x;
    if (*multiple == 1 && !division->name.empty() && !isNextColumn(division, flat))
      (division.is(Op::Div) ? row : column)->name = division->name;
  }
  walk(uses, [&](Expr e) { // `i % (w * h) / w` is the row in a plane.
    const Expr plane = (e.is(Op::Div) || e.is(Op::Rem)) && isInvariant(e[1]) ? divisionByPlane(e[0], flat) : Expr();
    if (plane && places.contains(plane)) {
      const Expr y = convert(e.type(), row), x = convert(e.type(), column);
      const Polynomial lines = quotientOf(factored(plane[1]), width).value_or(1);
      if (lines == 1) {
        places[e[0]] = x;
      } else if (factored(e[1]) == width) {
        same = both(same, equal(toIndex(e[1]), column[1]));
        places[e] = e.is(Op::Rem) ? x : binary(Op::Rem, y, lines.toExpr(e.type()));
      }
    }
    return dependsOn(e, flat);
  });
  same = both(same, compareRows(uses, flat, row, width, places));
  const auto isEmpty = [](Expr counter) { return lessEqual(counter[1], counter[0]); };
  checks.push_back({either(same, both(isEmpty(flat), either(isEmpty(row), isEmpty(column)))), kNoWholeRows});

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

Polynomial factored(Expr size) {
  return toPolynomial(toIndex(size), 64, [](Expr atom) {
    return mayWrap(atom) && atom->op != Op::Convert ? std::optional(toResidue(atom)) : std::nullopt;
  });
}

std::vector<Expr> divisionsIn(const std::vector<Expr> &roots, Expr counter) {
  std::vector<Expr> divisions;
  walk(roots, [&](Expr e) {
    if ((e.is(Op::Div) || e.is(Op::Rem)) && (isCount(e[0], counter) || isNextColumn(e, counter)) && isInvariant(e[1]))
      divisions.push_back(e);
    return dependsOn(e, counter);
  });
  return divisions;
}

void splitFlatLoops(Region &region) { splitAll(region.statements, region.traps, region.checks); }

} // namespace systole
