// What an operand is in shared memory. That is best the array's own element, which can be copied without a look at it,
// so conversions and constant factors move out of the operand: into each step, or on tensor cores behind the sum.
#include "Products.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace systole {
namespace {

/// The operand of a conversion, a negation or a product with an invariant.
Expr scaledPart(Expr e) {
  if (e.is(Op::Mul) && isInvariant(e[0]) != isInvariant(e[1]))
    return e[isInvariant(e[0]) ? 1 : 0];
  return e.is(Op::Neg) || (e.is(Op::Convert) && e[0].type() != Type::Bool) ? e[0] : Expr();
}

/// As far as a sum of this type can tell.
bool keepsValue(Expr conversion, Type sum) {
  const Type from = conversion[0].type(), to = conversion.type();
  if (isFloat(to)) // C promotes a narrow integer before it converts it.
    return bytesOf(from) < bytesOf(to) ||
           (isInteger(from) && conversion[0].is(Op::Convert) && bytesOf(conversion[0][0].type()) < bytesOf(to) &&
            preservesValue(conversion[0][0].type(), from));
  return preservesValue(from, to) || (isInteger(sum) && isInteger(from) && bytesOf(to) >= bytesOf(sum));
}

bool isExactIn(Type type, double value) {
  if (isInteger(type))
    return value >= static_cast<double>(minOf(type)) && value <= static_cast<double>(maxOf(type));
  const auto single = static_cast<float>(value);
  return type == Type::F16 ? static_cast<double>(static_cast<_Float16>(value)) == value
                           : single == value && (std::bit_cast<std::uint32_t>(single) & 0xffff) == 0;
}

/// Whether an 8-bit integer or a half holds every value that `e` can have.
bool isExactIn(Type type, Expr e) {
  if (e.type() == type || (isHalf(type) && bytesOf(e.type()) == 1))
    return true;
  return e.is(Op::Load) && e[0].is(Op::Table) && (isFloat(type) || isInteger(e.type())) &&
         std::ranges::all_of(e[0]->operands, [&](Expr element) {
           return element.is(Op::Constant) && element.type() == e.type() &&
                  isExactIn(type, isFloat(e.type()) ? floatValueOf(element) : static_cast<double>(element->value));
         });
}

/// The types in which tensor cores multiply the two operands.
std::optional<std::array<Type, 2>> typesFor(const Contraction &parts, TensorMode mode) {
  const Expr left = parts.operands[0].value, right = parts.operands[1].value;
  const Type sum = parts.partial.type();
  if (sum == Type::F64)
    return {{sum, sum}};
  if (sum == Type::F32) {
    for (const Type half : {Type::F16, Type::BF16})
      if (isExactIn(half, left) && isExactIn(half, right))
        return {{half, half}};
    return mode == TensorMode::Tf32 ? std::optional(std::array{sum, sum}) : std::nullopt;
  }
  for (const Type leftType : {Type::I8, Type::U8})
    for (const Type rightType : {Type::I8, Type::U8})
      if (isExactIn(leftType, left) && isExactIn(rightType, right))
        return {{leftType, rightType}};
  return std::nullopt;
}

} // namespace

Expr masked(Expr value, Expr condition, const Plan &plan) {
  if (isTrue(condition))
    return value;
  if (value.is(Op::Convert))
    return convert(value.type(), masked(value[0], condition, plan));
  // A table is read whatever the guard says.
  if (!value.is(Op::Load) || value[0].is(Op::Table) || plan.arrays.at(value[0]).table)
    return select(condition, value, zero(value.type()));
  std::vector<Expr> conditions = conjunctsOf(value[2]);
  for (const Expr more : conjunctsOf(condition))
    if (std::ranges::count(conditions, more) == 0)
      conditions.push_back(more);
  return rebuild(value, {value[0], value[1], allOf(conditions)});
}

Expr withGuardsForZeros(Expr value, const Plan &plan) {
  if (const Expr part = scaledPart(value))
    return substitute(value, {{part, withGuardsForZeros(part, plan)}});
  for (const size_t arm : {1, 2})
    if (value.is(Op::Select) && value[3 - arm] == zero(value.type()))
      return masked(withGuardsForZeros(value[arm], plan), arm == 1 ? value[0] : negate(value[0]), plan);
  return value;
}

void exposeLoads(Product &product, const Plan &plan) {
  Contraction &parts = product.parts;
  std::array<Expr, 2> cores;
  for (const size_t side : {0, 1}) {
    Expr &value = parts.operands[side].value, core = value = withGuardsForZeros(value, plan);
    while (const Expr part = scaledPart(core))
      core = part;
    cores[side] = core.is(Op::Load) ? core : value;
  }
  // Two tiles go through the depth together, so their elements have one size. The narrower is converted first.
  for (const size_t side : {0, 1, 0})
    if (parts.window.empty() && bytesOf(cores[side].type()) < bytesOf(cores[1 - side].type()))
      cores[side] = parts.operands[side].value;
  for (const size_t side : {0, 1}) {
    Operand &operand = parts.operands[side];
    const Expr self = fresh(Op::Carried, cores[side].type(), operand.self->name);
    parts.step = substitute(parts.step, {{operand.self, substitute(operand.value, {{cores[side], self}})}});
    operand.self = self, operand.value = cores[side];
  }
}

std::optional<Refusal> fitTensorCores(Product &product, TensorMode mode, const Plan &plan) {
  Contraction &parts = product.parts;
  const Type sum = parts.partial.type();
  if (sum != Type::F32 && sum != Type::F64 && sum != Type::I32 && sum != Type::U32)
    return Refusal{{},
                   fmt::format("tensor cores cannot keep a sum in {}", nameOf(sum)),
                   "sum in a float, a double or a 32-bit integer, and convert afterwards"};
  std::optional<std::vector<Expr>> factors = factorsOf(parts);
  if (!factors)
    return Refusal{{}, "tensor cores only add products, and this loop does something else", "remove the clause"};
  for (Operand &operand : parts.operands) {
    Expr &value = operand.value = withGuardsForZeros(operand.value, plan);
    for (Expr part; (part = scaledPart(value)) && (!value.is(Op::Convert) || keepsValue(value, sum)); value = part) {
      // A negation or a product that wraps around is more than a factor.
      if (!value.is(Op::Convert) && isUnsigned(value.type()) && isFloat(sum))
        break;
      if (!value.is(Op::Convert))
        factors->push_back(value.is(Op::Neg) ? integer(Type::I32, -1) : value[value[0] == part ? 1 : 0]);
    }
  }

  const auto types = typesFor(parts, mode);
  if (!types)
    return Refusal{
        {},
        fmt::format("tensor cores cannot multiply {} by {} for a sum in {}", nameOf(parts.operands[0].value.type()),
                    nameOf(parts.operands[1].value.type()), nameOf(sum)),
        isFloat(sum) ? "write tensor(tf32), which rounds both to 11 significant bits, or store both as halves"
                     : "multiply 8-bit values, and subtract any zero point after the sum"};
  for (size_t side = 0; Operand &operand : parts.operands) {
    operand.value = convert((*types)[side++], operand.value);
    operand.self = fresh(Op::Carried, operand.value.type(), operand.self->name);
  }
  parts.partial = fresh(Op::Carried, isFloat(sum) ? sum : Type::I32, parts.partial->name);
  Expr products = convert(sum, parts.partial);
  for (const Expr factor : *factors)
    products = asInteger(factor) == -1 ? unary(Op::Neg, products) : convert(sum, factor) * products;
  parts.total = parts.initial == zero(sum) ? products : parts.initial + products;
  parts.initial = zero(parts.partial.type()), parts.step = {};
  parts.addsZeros |= !parts.window.empty();
  return std::nullopt;
}

} // namespace systole
