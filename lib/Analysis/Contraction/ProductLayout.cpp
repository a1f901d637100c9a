// Which way each operand runs in memory, and what must hold at the call for it to be copied in vectors.
#include "Products.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/Polyhedral/Accesses.h"

#include <algorithm>

namespace systole {
namespace {

/// Orders strides that are not known: a product of more sizes is taken for the larger.
using StrideRank = std::pair<size_t, std::int64_t>;
constexpr StrideRank kNoStride = {SIZE_MAX, 0};

/// Of the smallest step that `counter` makes through any array of an operand, in elements.
StrideRank rankOf(const Operand &operand, Expr counter) {
  StrideRank min = kNoStride;
  walk(operand.value, [&](Expr e) {
    if (!e.is(Op::Load))
      return true;
    for (const auto &[varying, stride] : coefficientsOf(expandAddress(e[1]).dividedBy(bytesOf(e.type()))))
      if (!stride.isZero() && std::ranges::any_of(varying, [&](Expr atom) { return dependsOn(atom, counter); }))
        min = std::min(min, {stride.terms().begin()->first.size(), std::abs(stride.terms().begin()->second)});
    return false;
  });
  return min;
}

bool slidesOver(const Operand &operand, Expr counter) {
  return std::ranges::any_of(collect(operand.value, Op::Load),
                             [&](Expr read) { return slides(read, counter, operand.axes); });
}

Stride strideOf(Expr counter, const Polynomial &elements) {
  return {counter[0], collectTerms(counter[1] - index(1)), elements.toExpr()};
}

/// `own` are all the counters of the kernel, and `along` those that consecutive elements of a tile go through.
std::optional<Vectors> vectorsOf(const Operand &operand, Polynomial address, const std::vector<Expr> &along,
                                 const std::vector<Expr> &own) {
  const auto differs = [&](Expr atom) { return atom->loads || dependsOnAny(atom, own); };
  Vectors vectors;
  for (const Expr counter : along) {
    Polynomial rest = address;
    const Polynomial stride = rest.extractFactorOf(counter);
    if (stride.hasAtom(differs) || dependsOn(rest.toExpr(), counter) || dependsOn(operand.value[2], counter))
      break;
    if (vectors.along.empty() && stride.asConstant().value_or(1) != 1)
      break;
    vectors.along.push_back(strideOf(counter, stride)), address = rest;
  }
  Polynomial origin;
  for (const auto &[varying, stride] : coefficientsOf(address)) {
    if (std::ranges::none_of(varying, differs))
      origin += Polynomial(varying, 1) * stride;
    else if (varying.size() == 1 && varying[0].is(Op::Counter))
      vectors.across.push_back(strideOf(varying[0], stride));
    else if (operand.mayStray) // Its range is not known, so neither is whether it stays in the span.
      return std::nullopt;
    else
      vectors.across.push_back({index(0), index(1), stride.toExpr()});
  }
  vectors.origin = origin.toExpr();
  return vectors.along.empty() ? std::nullopt : std::optional(vectors);
}

void layOut(Operand &operand, const Contraction &contraction, const Plan &plan) {
  const std::vector<Expr> &depth = contraction.depth;
  operand.liesAlongDepth =
      rankOf(operand, depth[0]) < rankOf(operand, operand.axes[0]) && !slidesOver(operand, depth[0]);
  const Expr read = operand.value;
  if (!read.is(Op::Load) || read[0].is(Op::Table) || plan.arrays.at(read[0]).mixed || plan.arrays.at(read[0]).table)
    return;
  const Polynomial address = expandAddress(read[1]).dividedBy(bytesOf(read.type()));
  Polynomial inDepth;
  for (const auto &[monomial, coefficient] : address.terms())
    if (std::ranges::any_of(monomial, [&](Expr atom) { return dependsOnAny(atom, depth); }))
      inDepth += Polynomial(monomial, coefficient);
  operand.sideOffset = (address - inDepth).toExpr(), operand.depthOffset = inDepth.toExpr();

  std::vector<Expr> own = depth;
  own.insert(own.end(), operand.axes.begin(), operand.axes.end());
  own.insert(own.end(), contraction.batches.begin(), contraction.batches.end());
  operand.vectors = vectorsOf(operand, address, operand.liesAlongDepth ? depth : operand.axes, own);
}

} // namespace

void layOut(Contraction &contraction, const Plan &plan, bool mayRegroup) {
  auto &[left, right] = contraction.operands;
  if (mayRegroup)
    std::ranges::stable_sort(contraction.depth, {}, [&](Expr counter) {
      return std::pair(std::min(rankOf(left, counter), rankOf(right, counter)),
                       slidesOver(left, counter) || slidesOver(right, counter));
    });
  // The columns stay in the order of the stores.
  std::ranges::stable_sort(left.axes, {}, [&](Expr counter) { return rankOf(left, counter); });
  for (Operand &operand : contraction.operands)
    layOut(operand, contraction, plan);
}

} // namespace systole
