// A copy of a whole grid of structs, as by `old = u` or memcpy, takes the rows and columns of a nest that sweeps it. A
// layout can then give both loops the same planes. See test/differential/flat_copies.cpp.
#include "Statements.h"
#include "systole/IR/Build.h"
#include "systole/IR/Temporary.h"

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kMaxMembers = 32;

struct Shape {
  std::int64_t cellBytes;
  std::vector<Expr> counters;      // of the sweep, outermost first
  std::vector<Polynomial> extents; // The first is a guess: that the sweep leaves equal borders.
};

std::optional<Polynomial> unitsIn(const Polynomial &total, const Polynomial &unit) {
  const std::vector<Polynomial> parts = subscriptsOf(total, {unit, 1});
  return parts[1].isZero() ? std::optional(parts[0]) : std::nullopt;
}

std::optional<Shape> shapeOf(const Access &access) {
  Shape shape = {};
  Polynomial address = toPolynomial(access.bytes, 64), outer;
  for (const Expr counter : access.counters()) {
    const Polynomial stride = address.extractFactorOf(counter);
    if (stride.isZero())
      continue;
    const auto extent = outer.isZero() ? toPolynomial(counter[0] + counter[1], 64) : unitsIn(outer, stride);
    if (!extent || !isInvariant(extent->toExpr()))
      return std::nullopt;
    shape.counters.push_back(counter);
    shape.extents.push_back(*extent);
    outer = stride;
  }
  shape.cellBytes = outer.asConstant().value_or(0);
  return shape.cellBytes > bytesOf(access.type) ? std::optional(shape) : std::nullopt;
}

/// The bytes of each iteration, if it touches no other's. Otherwise zero.
std::int64_t unitOf(const std::vector<Access> &accesses, Expr flat) {
  std::set<std::int64_t> units;
  for (const Access &access : accesses) {
    Polynomial rest = toPolynomial(access.bytes, 64);
    const std::int64_t unit = rest.extractFactorOf(flat).asConstant().value_or(0), at = rest.asConstant().value_or(-1);
    const bool isScalar = access.array.is(Op::Temporary) && !isLocalArray(access.array);
    units.insert(at >= 0 && at + bytesOf(access.type) <= unit && !isScalar ? unit : 0);
  }
  return units.size() == 1 ? *units.begin() : 0;
}

bool split(Loop &loop, std::int64_t unit, Shape shape, PlainForm &form) {
  const Expr flat = loop.counter;
  const std::int64_t members = shape.cellBytes / unit;
  if (shape.cellBytes % unit != 0 || members > kMaxMembers || (members == 1 && shape.counters.size() == 1))
    return false;
  Polynomial inner = members;
  for (const Polynomial &extent : std::span(shape.extents).subspan(1))
    inner = inner * extent;
  if (const auto rows = unitsIn(toPolynomial(flat[1], 64), inner))
    shape.extents[0] = *rows;
  else if (collect(flat[1], Op::Distance).empty()) // Only a vector's size need not show its rows.
    return false;
  if (shape.extents[0] == 1)
    return false;

  std::vector<Expr> counters;
  Polynomial cell;
  Expr holds = equal(flat[1], (shape.extents[0] * inner).toExpr());
  for (const Polynomial &extent : shape.extents) {
    counters.push_back(
        fresh(Op::Counter, Type::I64, shape.counters[counters.size()]->name, {index(0), extent.toExpr()}));
    cell = cell * extent + Polynomial::atom(counters.back());
    holds = both(holds, less(index(0), extent.toExpr()));
  }
  Body whole;
  for (std::int64_t member = 0; member < members; ++member) {
    Body part = std::get<Body>(loop.statements[0]);
    Rewriter inCell = substituter({{flat, convert(flat.type(), (cell * members + member).toExpr())}});
    rewriteAll(part, std::ref(inCell));
    std::ranges::copy(part.stores, std::back_inserter(whole.stores));
  }
  loop.statements = {whole};
  for (; counters.size() > 1; counters.pop_back())
    loop.statements = {Loop{counters.back(), loop.descending, loop.site, std::move(loop.statements)}};
  loop.counter = counters[0];
  form.region.checks.push_back({holds, "a flat loop is not over the whole grid"});
  form.assume("each flat loop over structs takes the whole grid");
  form.gain(PlainForm::Always);
  return true;
}

void splitAll(std::vector<Statement> &statements, const std::vector<Access> &all, PlainForm &form) {
  for (Statement &statement : statements) {
    auto *loop = std::get_if<Loop>(&statement);
    if (!loop)
      continue;
    splitAll(loop->statements, all, form);
    const Body *body = loop->statements.size() == 1 ? std::get_if<Body>(loop->statements.data()) : nullptr;
    const std::vector<Access> own = body ? accessesOf(*body, {}) : std::vector<Access>{};
    const std::int64_t unit = unitOf(own, loop->counter);
    if (unit == 0 || loop->counter[0] != index(0) || !isInvariant(loop->counter[1]))
      continue;
    for (const Access &other : all)
      if (const auto shape = std::ranges::count(own, other.array, &Access::array) > 0 ? shapeOf(other) : std::nullopt;
          shape && split(*loop, unit, *shape, form))
        break;
  }
}

} // namespace

void splitFlatRecords(PlainForm &form) {
  splitAll(form.region.statements, userAccessesOf(form.region.statements), form);
}

} // namespace systole
