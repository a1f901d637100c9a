// In a loop over 0..n-1, the subscript `(x - 1) & mask` most likely wraps around a power of two. As a remainder by n,
// isl can follow it. See periodic_time_loops.cpp.
#include "Statements.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

/// The end of the one loop from zero that moves `place`, if that is a variable.
Expr periodOf(Expr place) {
  std::vector<Expr> counters = place->variables;
  std::erase_if(counters, [](Expr counter) { return !counter.is(Op::Counter) || tripsOf(counter); });
  return counters.size() == 1 && asInteger(counters[0][0]) == 0 && isInvariant(counters[0][1]) ? counters[0][1]
                                                                                               : Expr();
}

} // namespace

void unmaskWraps(PlainForm &form) {
  std::vector<Expr> addresses;
  std::ranges::transform(userAccessesOf(form.region.statements), std::back_inserter(addresses), &Access::bytes);
  Substitution remainders, sizes;
  for (const Expr masked : collect(addresses, Op::And)) {
    const Expr place = masked[isInvariant(masked[0]) ? 1 : 0], mask = masked[isInvariant(masked[0]) ? 0 : 1];
    const Expr period = isInteger(masked.type()) && !place->loads ? periodOf(place) : Expr();
    if (!period || !isInvariant(mask) || mask.is(Op::Constant))
      continue;
    // A power of two divides 2^32, so an unsigned place may be taken as signed, which isl need not wrap.
    const Type type = integerType(bytesOf(masked.type()), true);
    const Expr n = convert(type, period), last = period - index(1);
    remainders[masked] = convert(masked.type(), binary(Op::Rem, binary(Op::Rem, convert(type, place), n) + n, n));
    if (isHostScalar(n)) // isl would not know that h and unsigned(h) are one size.
      sizes[period] = toIndex(n);
    const Expr holds = allOf(std::array{less(index(0), period), lessEqual(period, index(1 << 30)),
                                        equal(toIndex(mask), last), equal(binary(Op::And, period, last), index(0))});
    if (std::ranges::count(form.region.checks, holds, &Check::holds) == 0)
      form.region.checks.push_back({holds, fmt::format("'{}' is no power of two", toString(period))});
    form.assume(fmt::format("subscripts wrap around {}, a power of two", toString(period)));
    form.gain(PlainForm::IfSystolic);
  }
  for (const Substitution &substitution : {remainders, sizes}) {
    Rewriter rewrite = substituter(substitution);
    rewriteAll(form.region.statements, std::ref(rewrite));
  }
}

} // namespace systole
