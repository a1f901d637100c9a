// A filter reads its image only through y + r and x + s, in its border rule too. With those sums as counters of their
// own, the left operand is an image that already has its border, and each of its elements need be fetched only once.
#include "Products.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

/// Writes `cell + tap` as the position. A counter that moves `e` alone stays as it is.
Expr withPosition(Expr e, const Slide &slide) {
  if (!isInteger(e.type()) || !dependsOn(e, slide.cell))
    return e;
  Polynomial rest = toResidue(e);
  const Polynomial stride = rest.extractFactorOf(slide.cell);
  if (stride.isZero() || (rest.extractFactorOf(slide.tap) != stride && tripsOf(slide.tap) != 1))
    return e;
  return named(inTypeOf(e, rest + stride * Polynomial::atom(slide.position)), e->name);
}

Slide slideOf(Expr cell, Expr tap) {
  const Type type = cell.type() == Type::I32 ? Type::I32 : Type::I64;
  return {cell, tap,
          fresh(Op::Counter, type, "image_" + cell->name,
                {collectTerms(cell[0] + tap[0]), collectTerms(cell[1] + tap[1] - index(1))})};
}

/// Renames the counters of the product's operands and guards.
void substituteIn(Product &product, Substitution substitution) {
  Rewriter replace = substituter(std::move(substitution));
  for (const size_t side : {0, 1})
    for (Expr *e : {&product.parts.operands[side].value, &product.guards[side]})
      *e = replace(*e);
}

/// Bit i of `reversed` has tap i run backwards, as it does in a true convolution.
std::optional<Product> slide(Product product, const std::vector<Slide> &window, unsigned reversed) {
  std::vector<Expr> replaced;
  for (size_t i = 0; const auto &[cell, tap, position] : window) {
    if ((reversed >> i++ & 1) != 0)
      substituteIn(product, {{tap, convert(tap.type(), collectTerms(tap[0] + tap[1] - index(1))) - tap}});
    replaced.insert(replaced.end(), {cell, tap});
  }
  Contraction &parts = product.parts;
  Operand &image = parts.operands[0];
  Rewriter toPositions([&](Expr e) { return withPosition(withPosition(e, window[0]), window[1]); });
  for (Expr *e : {&image.value, product.guards.data()}) {
    *e = toPositions(*e);
    image.mayStray |= dropGuardsOn(*e, replaced);
    if (dependsOnAny(*e, replaced))
      return std::nullopt;
  }
  std::erase_if(image.axes, [&](Expr axis) { return axis == window[0].cell || axis == window[1].cell; });
  parts.batches.insert(parts.batches.end(), image.axes.begin(), image.axes.end());
  image.axes = {window[1].cell};
  parts.window = window, parts.depth = {window[0].tap, window[1].tap};
  return product;
}

} // namespace

std::optional<Product> asWindow(const Product &product, Expr laneAxis, bool mayRegroup) {
  const std::vector<Expr> &axes = product.parts.operands[0].axes;
  std::vector<Expr> taps = product.parts.depth;
  if (!product.parts.operands[1].axes.empty() || axes[0] != laneAxis || taps.size() > 2 ||
      std::ranges::any_of(taps, [](Expr tap) { return tripsOf(tap).value_or(0) < 2; }))
    return std::nullopt;
  const bool maySwap = mayRegroup || taps.size() == 1;
  if (taps.size() == 1)
    taps.push_back(fresh(Op::Counter, Type::I32, "tap", {index(0), index(1)}));
  for (unsigned reversed = 0; reversed < (mayRegroup ? 4 : 1); ++reversed)
    for (size_t across = 0; across < (maySwap ? 2 : 1); ++across)
      for (const Expr down : std::span(axes).subspan(1))
        if (auto window = slide(product, {slideOf(laneAxis, taps[across]), slideOf(down, taps[1 - across])}, reversed))
          return window;
  return std::nullopt;
}

} // namespace systole
