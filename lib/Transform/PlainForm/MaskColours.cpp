// In `(x + x0 + y + y0) % 2 == colour`, the sum might be negative, and isl cannot afford both signs. The call can check
// that it is not, and then the remainder is a mask. See red_black.c.
#include "Statements.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"

#include <algorithm>
#include <bit>

namespace systole {
namespace {

/// Empty unless `sum` rises with each of its counters, from a value that only the call knows.
Expr leastOf(Expr sum) {
  Polynomial least = toPolynomial(sum, kExact);
  for (const Expr counter : sum->variables) {
    const std::optional<std::int64_t> step = least.extractFactorOf(counter).asConstant();
    if (!counter.is(Op::Counter) || step.value_or(-1) < 0)
      return {};
    least += toPolynomial(counter[0], 64) * *step;
  }
  return isInvariant(least.toExpr()) && !least.asConstant() ? least.toExpr() : Expr();
}

} // namespace

bool maskColours(PlainForm &form) {
  std::vector<Expr> guards;
  std::ranges::transform(userAccessesOf(form.region.statements), std::back_inserter(guards), &Access::guard);
  Substitution masks;
  for (const Op op : {Op::Eq, Op::Ne})
    for (const Expr test : collect(guards, op))
      for (const size_t side : {0, 1}) {
        const Expr colour = test[side];
        const std::int64_t count = colour.is(Op::Rem) && isSigned(colour.type()) ? asInteger(colour[1]).value_or(0) : 0;
        if (count < 2 || !std::has_single_bit(static_cast<std::uint64_t>(count)) || isInvariant(colour) ||
            test[1 - side].is(Op::Constant) || masks.contains(colour))
          continue;
        if (const Expr least = leastOf(colour[0])) {
          masks[colour] = binary(Op::And, colour[0], integer(colour.type(), count - 1));
          form.region.checks.push_back({lessEqual(index(0), least), "the number of a cell's colour may be negative"});
          form.assume("no cell's colour is negative");
          form.gain(PlainForm::IfSystolic);
        }
      }
  Rewriter rewrite = substituter(masks);
  rewriteAll(form.region.statements, std::ref(rewrite));
  return !masks.empty();
}

} // namespace systole
