#include "Spelling.h"

#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <set>
#include <stdexcept>

namespace systole {
namespace {

bool isNarrow(Type type) { return isInteger(type) && bytesOf(type) < 4; }
Code cast(Type type, Code code) { return Code(std::string(cudaNameOf(type)))(std::move(code)); }

/// CUDA's function for a conversion from or to a half.
Code halfConversion(Type from, Type to) {
  if (isHalf(from))
    return from == Type::F16 ? "__half2float" : "__bfloat162float";
  const std::string_view half = to == Type::F16 ? "half" : "bfloat16";
  return from == Type::F64 ? fmt::format("__double2{}", half) : fmt::format("__float2{}_rn", half);
}

Code floatLiteral(Type type, double value) {
  if (isHalf(type))
    return halfConversion(Type::F32, type)(floatLiteral(Type::F32, value));
  if (std::signbit(value))
    return prefix("-", floatLiteral(type, -value));
  if (!std::isfinite(value))
    return cast(type, std::isnan(value) ? "NAN" : "INFINITY");
  std::string digits = type == Type::F32 ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
  if (digits.find_first_of(".e") == std::string::npos)
    digits += ".0";
  return type == Type::F32 ? digits + "f" : digits;
}

/// Whether the integer `e` is seen to be a value of `type` already.
bool fits(Expr e, Type type) {
  if (const auto constant = asInteger(e))
    return *constant >= minOf(type) && *constant <= maxOf(type);
  if (e.is(Op::Min) || e.is(Op::Max))
    return !e[0].is(e->op) && !e[1].is(e->op) && fits(e[0], type) && fits(e[1], type);
  return e.is(Op::Convert) && preservesValue(e[0].type(), type) && preservesValue(type, e.type());
}

Code spellConversion(Expr e, Code operand) {
  const Type from = e[0].type(), to = e.type();
  if (isHalf(from) || isHalf(to))
    return halfConversion(from, to)(operand);
  const bool unchanged = (isNarrow(from) && to == Type::I32) || (from == Type::I32 && isNarrow(to) && fits(e[0], to));
  return unchanged ? operand : cast(to, std::move(operand));
}

/// The _rn forms are never fused or approximated, whatever nvcc's flags.
std::optional<Code> roundingFunction(Expr e, Side side) {
  const bool single = e.type() == Type::F32;
  if (!isFloat(e.type()))
    return std::nullopt;
  if (side == Side::Host)
    return e.is(Op::Mul) ? std::optional(instance("product", e.type())) : std::nullopt;
  if (e.is(Op::Mul))
    return single ? "__fmul_rn" : "__dmul_rn";
  if (e.is(Op::Div) && single)
    return "__fdiv_rn";
  return e.is(Op::Call) && e->text == "sqrtf" ? std::optional<Code>("__fsqrt_rn") : std::nullopt;
}

Code spellBinary(Expr e, std::vector<Code> operands) {
  static constexpr std::array kSigns = {"+", "-", "*",   "/",   "%", "<<", ">>", "&",
                                        "|", "^", "min", "max", "<", "<=", "==", "!="};
  std::string sign = kSigns.at(static_cast<size_t>(e->op) - static_cast<size_t>(Op::Add));
  const Type type = e[0].type();
  if (type == Type::Bool && !isComparison(e))
    sign = e.is(Op::Xor) ? "!=" : sign + sign;
  const std::int64_t divisor = asInteger(e[1]).value_or(0);
  if ((e.is(Op::Div) || e.is(Op::Rem)) && isInteger(type) && (divisor == 0 || divisor == -1))
    return instance(e.is(Op::Div) ? "divide" : "modulo", type).with(operands);
  if (e.is(Op::Rem) && isInteger(type) && isData(e[0]) && !std::has_single_bit(static_cast<std::uint64_t>(divisor)))
    return Code("verbatim")(infix(operands[0], sign, operands[1]));

  // The other operand gives a literal its type.
  for (const size_t i : {0, 1})
    if (const auto constant = asInteger(e[i]); constant && type == Type::I64 && !asInteger(e[1 - i]) &&
                                               *constant > INT32_MIN && (i == 1 || sign.size() == 1 || isComparison(e)))
      operands[i] = number(*constant);
  if (e.is(Op::Min) || e.is(Op::Max))
    return Code(sign).with(operands);
  for (const size_t i : {0, 1})
    if (isComparison(e) && type == Type::I64 && operands[i].kind == Code::Call &&
        operands[i].operands[0] == "int64_t" && e[i].is(Op::Convert) && isSigned(e[i][0].type()))
      operands[i] = Code(operands[i].operands[1]);
  if (e.is(Op::Sub) && asInteger(e[0]) == 0)
    return prefix("-", operands[1]);
  if (e.is(Op::Add) && isInteger(type) && e[1].is(Op::Constant) && operands[1].kind == Code::Prefix)
    return infix(operands[0], "-", operands[1].operands[0]);
  return infix(operands[0], sign, operands[1]);
}

Expr withoutCasts(Expr e) { return e.is(Op::Convert) || e.is(Op::Neg) ? withoutCasts(e[0]) : e; }

/// Whether the condition compares this value with another, as that of a minimum or a maximum does.
bool ranks(Expr condition, Expr value, std::set<Expr> &seen) {
  if (condition.is(Op::Lt) || condition.is(Op::Le))
    return withoutCasts(condition[0]) == value || withoutCasts(condition[1]) == value;
  return condition.type() == Type::Bool && seen.insert(condition).second &&
         std::ranges::any_of(condition->operands, [&](Expr part) { return ranks(part, value, seen); });
}

/// Whether nvcc might take the choice of this arm for a minimum or a maximum, and so give a zero the wrong sign.
bool mayLoseSignOfZero(Expr select, size_t arm) {
  const Expr value = select[arm], other = select[3 - arm];
  if ((select.type() != Type::F32 && select.type() != Type::F64) || value.is(Op::Constant))
    return false;
  if (other.is(Op::Constant)) {
    const bool rectifies = arm == 1 && select[0].is(Op::Lt) && select[0][0] == other && select[0][1] == value;
    if (floatValueOf(other) != 0 || (rectifies && !std::signbit(floatValueOf(other))))
      return false;
  }
  std::set<Expr> seen;
  return ranks(select[0], withoutCasts(value), seen);
}

Code spellInRegisters(Expr e, std::vector<Code> operands, Side side) {
  if (const auto function = roundingFunction(e, side))
    return function->with(std::move(operands));
  switch (e->op) {
  case Op::Neg:
    return prefix("-", operands[0]);
  case Op::Not:
    return prefix(e.type() == Type::Bool ? "!" : "~", operands[0]);
  case Op::Abs:
    return Code(e.type() == Type::F32 ? "fabsf" : e.type() == Type::F64 ? "fabs" : "abs")(operands[0]);
  case Op::Select:
    return conditional(operands[0], armOf(e, 1, operands[1]), armOf(e, 2, operands[2]));
  case Op::Fma:
    return Code(e.type() == Type::F32 ? "fmaf" : "fma").with(std::move(operands));
  case Op::Call:
    if (e->text == "bit_cast")
      return instance("bitCast", e.type())(operands[0]);
    if (e->text == "saturate")
      return instance("saturate", e.type())(operands[0]);
    if (e->text == "__popcll" && side == Side::Host)
      return Code("__builtin_popcountll")(operands[0]);
    return Code(e->text.find("::") != std::string::npos ? e->text : "::" + e->text).with(std::move(operands));
  case Op::Member:
    return e->value == 0 ? operands[0] : Code("offset")(operands[0], number(e->value));
  case Op::Offset:
    return Code("offset").with(std::move(operands));
  case Op::Distance:
    return e->value == 1 ? Code("distance").with(operands)
                         : infix(Code("distance").with(operands), "/", number(e->value));
  default:
    if (e->op < Op::Add)
      throw std::logic_error("nothing stands for " + toString(e) + " here");
    return spellBinary(e, std::move(operands));
  }
}

} // namespace

std::string variableTypeOf(Type type) {
  return type == Type::Pointer ? "void *" : std::string(cudaNameOf(isNarrow(type) ? Type::I32 : type));
}

Code instance(std::string_view function, Type type) {
  return fmt::format("{}<{}>", function, type == Type::Pointer ? "void *" : cudaNameOf(type));
}

Code literal(Expr constant) {
  const Type type = constant.type();
  const std::int64_t value = constant->value;
  if (isFloat(type))
    return floatLiteral(type, floatValueOf(constant));
  if (type == Type::Bool)
    return value ? "true" : "false";
  if (type == Type::Pointer)
    return "nullptr";
  if (type == Type::U32 || type == Type::U64)
    return fmt::format("{}{}", static_cast<std::uint64_t>(value), type == Type::U32 ? "U" : "UL");
  if (!isNarrow(type) && value == minOf(type))
    return type == Type::I32 ? "INT32_MIN" : "INT64_MIN";
  const Code digits = fmt::format("{}{}", std::abs(value), type == Type::I64 ? "L" : "");
  return value < 0 ? prefix("-", digits) : digits;
}

Code armOf(Expr select, size_t arm, Code code) {
  const bool hides = mayLoseSignOfZero(select, arm) && (arm == 1 || !mayLoseSignOfZero(select, 1));
  return hides ? Code("verbatim")(std::move(code)) : code;
}

Code spell(Expr e, std::vector<Code> operands, Side side) {
  if (e.is(Op::Convert))
    return spellConversion(e, std::move(operands[0]));
  Code code = spellInRegisters(e, std::move(operands), side);
  const bool staysInRange =
      e.is(Op::Select) || (e.is(Op::Call) && e->text == "saturate") || (e->op >= Op::Shr && e->op <= Op::Max);
  return isNarrow(e.type()) && !staysInRange ? cast(e.type(), std::move(code)) : code;
}

} // namespace systole
