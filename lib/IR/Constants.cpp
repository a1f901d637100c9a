#include "Constants.h"

#include "systole/IR/Build.h"

#include <bit>
#include <cmath>

namespace systole {
namespace {

template <class T> Expr compare(Op op, T a, T b) {
  switch (op) {
  case Op::Lt:
    return boolean(a < b);
  case Op::Le:
    return boolean(a <= b);
  case Op::Eq:
    return boolean(a == b);
  case Op::Ne:
    return boolean(a != b);
  default:
    return {};
  }
}

template <class T> Expr foldFloats(Op op, Type type, T a, T b) {
  switch (op) {
  case Op::Add:
    return floating(type, a + b);
  case Op::Sub:
    return floating(type, a - b);
  case Op::Mul:
    return floating(type, a * b);
  case Op::Div:
    return floating(type, a / b);
  default:
    return compare(op, a, b);
  }
}

/// Wide enough that no operation on 64-bit values overflows, but for the product, which wraps.
using Wide = __int128;

Wide wideValueOf(Expr constant) {
  return constant.type() == Type::U64 ? Wide(static_cast<std::uint64_t>(constant->value)) : Wide(constant->value);
}

Expr foldIntegers(Op op, Type type, Wide a, Wide b) {
  const auto make = [type](Wide value) { return integer(type, static_cast<std::int64_t>(value)); };
  const bool shiftIsDefined = b >= 0 && b < bitsOf(type);
  switch (op) {
  case Op::Add:
    return make(a + b);
  case Op::Sub:
    return make(a - b);
  case Op::Mul:
    return integer(type, static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b)));
  case Op::Div:
    return b != 0 ? make(a / b) : Expr();
  case Op::Rem:
    return b != 0 ? make(a % b) : Expr();
  case Op::Shl:
    return shiftIsDefined ? make(a << b) : Expr();
  case Op::Shr:
    return shiftIsDefined ? make(a >> b) : Expr();
  case Op::And:
    return make(a & b);
  case Op::Or:
    return make(a | b);
  case Op::Xor:
    return make(a ^ b);
  case Op::Min:
    return make(a < b ? a : b);
  case Op::Max:
    return make(a < b ? b : a);
  default:
    return compare(op, a, b);
  }
}

} // namespace

Expr integer(Type type, std::int64_t value) {
  const int spare = type == Type::Bool ? 63 : 64 - bitsOf(type);
  const std::uint64_t top = static_cast<std::uint64_t>(value) << spare;
  return intern(Op::Constant, type, {},
                isSigned(type) ? static_cast<std::int64_t>(top) >> spare : static_cast<std::int64_t>(top >> spare));
}

Expr floating(Type type, double value) {
  if (isHalf(type)) // Left for the GPU to round.
    return intern(Op::Convert, type, {floating(Type::F64, value)});
  const double rounded = type == Type::F32 ? static_cast<float>(value) : value;
  return intern(Op::Constant, type, {}, std::bit_cast<std::int64_t>(rounded));
}

Expr zero(Type type) { return isFloat(type) ? floating(type, 0) : integer(type, 0); }

Expr foldConversion(Type type, Expr constant) {
  if (!isFloat(constant.type())) {
    const Wide value = wideValueOf(constant);
    // Straight to float: by way of double, a 64-bit integer would round twice.
    if (isFloat(type))
      return floating(type, type == Type::F32 ? static_cast<float>(value) : static_cast<double>(value));
    return integer(type, constant->value);
  }
  const double value = floatValueOf(constant);
  if (isFloat(type))
    return floating(type, value);
  const bool fits = value >= static_cast<double>(minOf(type)) && value < static_cast<double>(maxOf(type));
  return fits ? integer(type, static_cast<std::int64_t>(value)) : Expr();
}

Expr foldUnary(Op op, Expr constant) {
  const Type type = constant.type();
  if (isFloat(type))
    return floating(type, op == Op::Neg ? -floatValueOf(constant) : std::fabs(floatValueOf(constant)));
  if (op == Op::Not)
    return integer(type, ~constant->value);
  return op == Op::Neg || wideValueOf(constant) < 0 ? foldIntegers(Op::Sub, type, 0, wideValueOf(constant)) : constant;
}

Expr foldBinary(Op op, Expr a, Expr b) {
  if (a.type() == Type::F32)
    return foldFloats(op, Type::F32, static_cast<float>(floatValueOf(a)), static_cast<float>(floatValueOf(b)));
  if (a.type() == Type::F64)
    return foldFloats(op, Type::F64, floatValueOf(a), floatValueOf(b));
  return foldIntegers(op, a.type(), wideValueOf(a), wideValueOf(b));
}

} // namespace systole
