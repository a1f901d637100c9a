// A window of weights over a batch of images, as a graph. The image with its border is the one stage, and the sum is
// folds over its taps:
//
//   if (inside(y + r, x + s)) sum += in[y + r][x + s] * w[r][s]
//
// becomes `stage 0: inside(y, x) ? in[y][x] : 0` and `sum += tap(s, r) * w[r][s]`. See depthwise.c.
#include "Products.h"
#include "Stencil/GraphBuilder.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

namespace systole {
namespace {

/// A halo goes past the last cell, which the source's own type may not allow.
Expr axisFor(const Slide &slide) {
  const Type type = slide.position.type();
  return slide.cell.type() == type ? slide.cell : fresh(Op::Counter, type, slide.cell->name, slide.cell->operands);
}

/// A tap's offsets need counters with constant bounds.
Expr tapCounterFor(const Slide &slide) {
  const Expr tap = slide.tap;
  return tap.type() == Type::I32 && reachOf(tap)
             ? tap
             : fresh(Op::Counter, Type::I32, tap->name, {index(0), index(tripsOf(tap).value_or(1))});
}

Expr sumOver(const std::vector<Expr> &counters, const Contraction &product, Expr step) {
  const Expr inner = product.partial;
  const auto fold = [](Expr counter, Expr self, Expr initial, Expr next) {
    return result(Fold{counter, false, boolean(true), {{self, initial, next}}}.node(), 0);
  };
  if (tripsOf(counters[kMarch]) == 1)
    return fold(counters[kLane], inner, product.initial, step);
  const Expr outer = located(fresh(Op::Carried, inner.type(), inner->name), inner->site);
  return fold(counters[kMarch], outer, product.initial, fold(counters[kLane], inner, outer, step));
}

/// The march computes every cell of the box, and those that are not the nest's must go nowhere.
Rewriter confinedTo(Expr inBounds) {
  return Rewriter([inBounds](Expr e) {
    if (e.is(Op::Load))
      return rebuild(e, {e[0], e[1], both(inBounds, e[2])});
    if (!e.is(Op::Fold) || tripsOf(e[0]))
      return e;
    Fold fold = Fold::of(e);
    fold.proceed = both(inBounds, fold.proceed);
    return fold.node();
  });
}

} // namespace

StageGraph graphOfWindow(Contraction product, const Launch &launch, const Plan &plan) {
  const Slide &across = product.window[0], &down = product.window[1];
  GraphBuilder builder(plan, {}, {axisFor(across), axisFor(down)}, Halo::Packed);
  StageGraph &graph = builder.graph;
  graph.hasInterior = boolean(true);
  graph.packing = {{across.cell, down.cell}, product.batches};

  Substitution own;
  std::vector<Expr> taps, offsets;
  for (size_t axis = 0; const Slide &slide : product.window) {
    const Expr cell = graph.axes[axis++], tap = taps.emplace_back(tapCounterFor(slide));
    offsets.push_back(tripsOf(tap) == 1 ? zero(Type::I32) : tap - convert(Type::I32, tap[0]));
    own[slide.cell] = convert(slide.cell.type(), cell);
    own[slide.position] = cell + convert(cell.type(), slide.tap[0]);
    if (tap != slide.tap)
      own[slide.tap] = convert(slide.tap.type(), slide.tap[0] + toIndex(tap));
    graph.interior.emplace_back(cell[0], cell[1]);
  }
  const Operand image = heldToSpans(product.operands[0], plan), weights = heldToSpans(product.operands[1], plan);
  Stage &stage = graph.stages.emplace_back(Stream{fresh(Op::Temporary, Type::Pointer, image.self->name),
                                                  image.value.type(),
                                                  index(0),
                                                  {index(1), index(0), index(0)}});
  Rewriter toOwn = substituter(own), confine = confinedTo(launch.inBounds);
  stage.element = toOwn(image.value);

  const Expr finished = fresh(Op::Carried, product.sum.type(), product.sum->name);
  Body body = launch.nest.body;
  Rewriter cutOut = substituter({{product.sum, finished}});
  rewriteAll(body, [&](Expr e) { return toOwn(confine(cutOut(e))); });
  for (Store &store : body.stores)
    store.guard = both(toOwn(launch.inBounds), store.guard);

  product.initial = toOwn(confine(product.initial));
  const Expr step =
      toOwn(substitute(product.step, {{image.self, graph.tap(0, offsets)}, {weights.self, weights.value}}));
  const Expr sum = sumOver(taps, product, step);
  Rewriter pasteIn =
      substituter({{finished, named(substitute(product.total, {{product.partial, sum}}), product.sum->name)}});
  rewriteAll(body, std::ref(pasteIn));
  builder.addOutputs(body.stores);
  if (product.addsZeros)
    graph.packing.isInDoubt = both(toOwn(launch.inBounds), isInDoubt(sum, product.initial));
  fitWindows(graph);
  return graph;
}

} // namespace systole
