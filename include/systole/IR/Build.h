// Constructors for expressions. They fold constants and drop identities, and never change a result:
// floating-point operations are left as written.
#pragma once

#include "systole/IR/Expr.h"

#include <span>

namespace systole {

Expr integer(Type type, std::int64_t value);
inline Expr index(std::int64_t value) { return integer(Type::I64, value); }
inline Expr boolean(bool value) { return integer(Type::Bool, value ? 1 : 0); }
Expr floating(Type type, double value);
Expr zero(Type type);

Expr convert(Type type, Expr e);
inline Expr toIndex(Expr e) { return convert(Type::I64, e); }
Expr unary(Op op, Expr e);
Expr binary(Op op, Expr a, Expr b);
Expr select(Expr condition, Expr whenTrue, Expr whenFalse);
Expr load(Type type, Expr array, Expr bytes, Expr guard, std::int64_t time = kAtCell);
Expr result(Expr fold, size_t variable);

inline Expr operator+(Expr a, Expr b) { return binary(Op::Add, a, b); }
inline Expr operator-(Expr a, Expr b) { return binary(Op::Sub, a, b); }
inline Expr operator*(Expr a, Expr b) { return binary(Op::Mul, a, b); }
inline Expr less(Expr a, Expr b) { return binary(Op::Lt, a, b); }
inline Expr lessEqual(Expr a, Expr b) { return binary(Op::Le, a, b); }
inline Expr equal(Expr a, Expr b) { return binary(Op::Eq, a, b); }
inline Expr both(Expr a, Expr b) { return binary(Op::And, a, b); }
inline Expr either(Expr a, Expr b) { return binary(Op::Or, a, b); }
inline Expr negate(Expr condition) { return unary(Op::Not, condition); }
Expr isNan(Expr e);

Expr allOf(std::span<const Expr> conditions);
/// The inverse of allOf.
std::vector<Expr> conjunctsOf(Expr condition);

/// A node like `e` on other operands, with its name and site.
Expr rebuild(Expr e, std::vector<Expr> operands);

/// `bytes / size`, where the shape of `bytes` shows that it divides.
std::optional<Expr> divideExactly(Expr bytes, std::int64_t size);

} // namespace systole
