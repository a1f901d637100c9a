// Conditions on the size of integers, for a trip count to assume. What the operands' types prove is left out.
#pragma once

#include "systole/IR/Polynomial.h"

namespace systole {

/// Sums and differences of a few 64-bit values up to this size cannot overflow.
constexpr std::int64_t kLargestModerate = std::int64_t{1} << 60;

/// A 64-bit unsigned value counts as the signed one with its bits.
Expr isAtLeast(const Polynomial &value, std::int64_t min);
Expr isAtMost(const Polynomial &value, std::int64_t max);

/// That none of the 64-bit values that `e` is computed from is extreme. Counters and sizes of containers never are.
Expr isModerate(Expr e);

/// Whether the call can tell if a condition holds in every cell: it is affine in the counters.
bool isCheckable(Expr e, bool allowsCarried);

} // namespace systole
