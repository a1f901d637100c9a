#include "systole/Polyhedral/Intricacy.h"

#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

/// Zero for what isl is not told of anyway, such as a quotient by a variable.
int weightOfDivision(Expr e) {
  constexpr std::int64_t kLargestSmall = 64;
  if (!isInteger(e.type()) || (!e.is(Op::Div) && !e.is(Op::Rem) && !e.is(Op::Shr) && !e.is(Op::And)))
    return 0;
  const std::optional<std::int64_t> by = asInteger(e[1]);
  if (!by)
    return e.is(Op::Rem) ? 2 : 0;
  const std::int64_t divisor = e.is(Op::Shr) ? std::int64_t{1} << std::clamp<std::int64_t>(*by, 0, 32) : *by;
  return divisor <= 2 ? 1 : divisor <= kLargestSmall ? 2 : 3;
}

bool isChoice(Expr e) {
  return e.is(Op::Select) || e.is(Op::Min) || e.is(Op::Max) || e.is(Op::Abs) || e.is(Op::Ne) ||
         (e.type() == Type::Bool && (e.is(Op::Or) || e.is(Op::Not))) ||
         (e.is(Op::Convert) && e[0].type() == Type::Bool);
}

} // namespace

bool multipliesCounters(Expr condition) {
  return std::ranges::any_of(collect(condition, Op::Mul), [](Expr product) {
    return isInteger(product.type()) && !product[0]->variables.empty() && !product[1]->variables.empty();
  });
}

void Intricacy::add(Expr root, std::int64_t factor) {
  constexpr std::int64_t kLargeFactor = 1 << 16;
  const std::vector<Expr> sizes = hostScalarsOf(root->variables);
  seen_.insert(sizes.begin(), sizes.end());
  walk(root, [&](Expr e) {
    if (e.is(Op::Counter) || e.is(Op::Load) || e.is(Op::Result) || isFloat(e.type()) || !seen_.insert(e).second)
      return false;
    if (isHostScalar(e))
      return ++scalars_, false;
    const bool isAtom = isInvariant(e) && e.type() != Type::Bool;
    if (const int weight = isAtom ? 0 : weightOfDivision(e); weight > 0 && divided_.emplace(e[0], e[1]).second)
      divisions_ += factor > kLargeFactor || factor < -kLargeFactor ? 3 * weight : weight;
    choices_ += !isAtom && isChoice(e) ? 1 : 0;
    return true;
  });
}

// Precision::Full takes a Bayer pattern, a transposed convolution, or the six faces of a box.
bool Intricacy::suits(Precision precision) const {
  if (precision == Precision::Full)
    return divisions_ <= 4 && choices_ <= 12 && scalars_ <= 7 && (scalars_ <= 4 || choices_ <= 4);
  return scalars_ <= 2 && (precision == Precision::Coarse ? divisions_ <= 2 && choices_ <= 2 : weight() == 0);
}

} // namespace systole
