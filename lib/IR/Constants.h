// C's arithmetic on constants. Each function gives an empty Expr where C gives no value.
#pragma once

#include "systole/IR/Expr.h"

namespace systole {

Expr foldConversion(Type type, Expr constant);
Expr foldUnary(Op op, Expr constant);
Expr foldBinary(Op op, Expr a, Expr b);

} // namespace systole
