// Takes `next` apart into the carried value and a term.
#pragma once

#include "systole/IR/Expr.h"

namespace systole {

/// Add, Mul, And, Or, Xor, Min or Max, on values of one type. On floats, the last two are fmin and fmax.
struct Operation {
  Op op;
  Type type;

  Expr identity() const;
  Expr operator()(Expr a, Expr b) const;
  bool rounds() const { return isFloat(type) && (op == Op::Add || op == Op::Mul); }
};

/// Says that an expression is `operation(keeps ? self : identity, value)`.
struct Term {
  Operation operation;
  Expr keeps, value;
};

/// Integer sums and products come in an unsigned type, in which no grouping overflows.
std::optional<Term> termOf(Expr next, Expr self);

/// Whether converting `e` to `type` is seen to keep its value.
bool fitsExactly(Expr e, Type type);

} // namespace systole
