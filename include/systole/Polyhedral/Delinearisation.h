// Recovers an array's dimensions from its flat addresses.
//
// The strides are whatever the counters are multiplied by, so `in[clamp(y + dy) * (w + 2) + x]` has
// the strides w + 2 and 1. Dividing an address by them gives subscripts that isl can take. Any split
// gives the same address; that different subscripts give different addresses is checked at run time,
// and only for arrays that are written.
#pragma once

#include "systole/IR/Polynomial.h"

namespace systole {

/// Index arithmetic that was taken as not wrapping: `value` must fit `type` wherever `guard` holds.
struct NoWrap {
  Polynomial value;
  Type type;
  Expr guard;
};

/// An address as a polynomial. A select between whole addresses gives terms with its condition as a factor.
Polynomial expandAddress(Expr address, std::vector<NoWrap> *assumed = nullptr);

/// An address as a sum of (what varies) * (an invariant coefficient).
std::map<Monomial, Polynomial> coefficientsOf(const Polynomial &address);

/// Largest first, and ending with 1. `counters` are those of the loops over cells.
std::vector<Polynomial> stridesOf(const std::vector<Polynomial> &addresses, const std::vector<Expr> &counters);
std::vector<Polynomial> subscriptsOf(const Polynomial &address, const std::vector<Polynomial> &strides);

} // namespace systole
