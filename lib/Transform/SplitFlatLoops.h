// What tells a flat loop's rows.
#pragma once

#include "systole/IR/Polynomial.h"

namespace systole {

/// A smaller literal divisor is a rate or a number of channels, and no width.
inline constexpr std::int64_t kMinWidth = 16;
inline constexpr const char *kNoWholeRows = "the cells that the loop counts are not a whole number of rows";

/// Sizes are taken apart even where they are unsigned: a split checks that the result is the same.
Polynomial factored(Expr size);

/// Each `i / w`, `i % w` and `(i + 1) % w`.
std::vector<Expr> divisionsIn(const std::vector<Expr> &roots, Expr counter);

} // namespace systole
