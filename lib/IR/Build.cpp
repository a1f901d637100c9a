#include "systole/IR/Build.h"

#include "Constants.h"
#include "systole/IR/Polynomial.h"

#include <algorithm>
#include <cmath>

namespace systole {
namespace {

bool isCommutative(Op op) { return op == Op::Add || op == Op::Mul || op == Op::And || op == Op::Or || op == Op::Xor; }

Expr simplifyLogic(Op op, Expr a, Expr b) {
  if (op != Op::And && op != Op::Or)
    return {};
  const Expr decisive = boolean(op == Op::Or);
  if (b.is(Op::Constant))
    return b == decisive ? b : a;
  if (a == b || (a.is(op) && (a[0] == b || a[1] == b)))
    return a;
  if (b.is(op) && (b[0] == a || b[1] == a))
    return b;
  return a == negate(b) ? decisive : Expr();
}

/// Decides `y - 1 <= y + 1` and the like.
Expr simplifyComparison(Op op, Expr a, Expr b) {
  const bool orders = op == Op::Lt || op == Op::Le;
  if (a == b)
    return foldBinary(op, index(0), index(0));
  if (op == Op::Ne && asInteger(b) == 0 && a.is(Op::Convert) && a[0].type() == Type::Bool)
    return a[0];
  if (op == Op::Ne && asInteger(b) == 0 && a.is(Op::Select) && asInteger(a[1]) && asInteger(a[2]))
    return select(a[0], binary(op, a[1], b), binary(op, a[2], b));
  if (isUnsigned(a.type()) && orders && asInteger(op == Op::Lt ? b : a) == 0)
    return boolean(op == Op::Le);
  if (a->loads || b->loads || a->taps || b->taps || !isInteger(a.type()) || (orders && !isSigned(a.type())))
    return {};
  const int bits = orders ? kExact : bitsOf(a.type());
  const auto difference = (toPolynomial(a, bits) - toPolynomial(b, bits)).asConstant();
  if (!difference)
    return {};
  return foldBinary(op, orders ? index(*difference) : toIndex(integer(a.type(), *difference)), index(0));
}

Expr simplifyInteger(Op op, Expr a, Expr b) {
  const Type type = a.type();
  if (op == Op::Min || op == Op::Max) {
    const Expr ordered = lessEqual(a, b);
    return ordered.is(Op::Constant) ? (isTrue(ordered) == (op == Op::Min) ? a : b) : Expr();
  }
  if (op == Op::Sub && a == b)
    return zero(type);
  // A counter that moves by s, divided by s.
  if (op == Op::Div && isSigned(type) && a.is(Op::Mul) && !a->variables.empty() && (a[0] == b || a[1] == b))
    return a[a[0] == b ? 1 : 0];
  const auto constant = asInteger(b);
  if (!constant)
    return {};
  if (*constant == 0 && (op == Op::Mul || op == Op::And))
    return b;
  if (*constant == 0 && op != Op::Div && op != Op::Rem)
    return a;
  if (*constant == 1 && (op == Op::Mul || op == Op::Div))
    return a;
  if (op == Op::Sub)
    return a + foldUnary(Op::Neg, b);
  if ((op == Op::Add || op == Op::Mul || op == Op::Xor) && a.is(op) && a[1].is(Op::Constant))
    return binary(op, a[0], foldBinary(op, a[1], b));
  return {};
}

Expr simplifyFloat(Op op, Expr a, Expr b) {
  if (op != Op::Div || !b.is(Op::Constant))
    return {};
  // The reciprocal of a power of two is exact, so the product rounds as the quotient does.
  int exponent = 0;
  const bool exact = std::fabs(std::frexp(floatValueOf(b), &exponent)) == 0.5 && std::abs(exponent) < 100;
  return exact ? a * floating(a.type(), 1 / floatValueOf(b)) : Expr();
}

/// `a < b ? a : b` on integers, also when the comparison is on promoted values.
Expr asMinOrMax(Expr condition, Expr whenTrue, Expr whenFalse) {
  if (!condition.is(Op::Lt) && !condition.is(Op::Le))
    return {};
  const Expr a = condition[0], b = condition[1];
  if (!isInteger(whenTrue.type()) || !preservesValue(whenTrue.type(), a.type()))
    return {};
  const Expr first = convert(a.type(), whenTrue), second = convert(a.type(), whenFalse);
  if (first == a && second == b)
    return convert(whenTrue.type(), binary(Op::Min, a, b));
  return first == b && second == a ? convert(whenTrue.type(), binary(Op::Max, a, b)) : Expr();
}

} // namespace

Expr convert(Type type, Expr e) {
  if (e.type() == type)
    return e;
  if (type == Type::Bool)
    return isHalf(e.type()) ? convert(type, convert(Type::F32, e)) : binary(Op::Ne, e, zero(e.type()));
  if (e.is(Op::Constant))
    if (const Expr folded = foldConversion(type, e))
      return folded;
  if (e.is(Op::Convert)) {
    const Type from = e[0].type(), middle = e.type();
    const bool truncatesAnyway =
        isInteger(from) && isInteger(middle) && isInteger(type) && bytesOf(type) <= bytesOf(middle);
    const bool widens = isFloat(from) && isFloat(middle) && bytesOf(from) < bytesOf(middle) && isFloat(type);
    if ((preservesValue(from, middle) && isInteger(type)) || truncatesAnyway || widens)
      return convert(type, e[0]);
  }
  // A half is only ever stored or converted, and every other type reaches it through a float. An integer that a float
  // would round is within the range of a bf16, and would round twice.
  if (type == Type::BF16 && !isFloat(e.type()) && bytesOf(e.type()) >= 4)
    return intern(Op::Convert, type, {convert(Type::F64, e)});
  if ((isHalf(e.type()) && type != Type::F32) || (isHalf(type) && !isFloat(e.type())))
    return intern(Op::Convert, type, {convert(Type::F32, e)});
  return intern(Op::Convert, type, {e});
}

Expr unary(Op op, Expr e) {
  if (e.is(Op::Constant))
    return foldUnary(op, e);
  if (op != Op::Abs && e.is(op))
    return e[0];
  if (op == Op::Not && (e.is(Op::Eq) || e.is(Op::Ne)))
    return binary(e.is(Op::Eq) ? Op::Ne : Op::Eq, e[0], e[1]);
  if (op == Op::Not && isComparison(e) && !isFloat(e[0].type()))
    return binary(e.is(Op::Lt) ? Op::Le : Op::Lt, e[1], e[0]);
  return intern(op, e.type(), {e});
}

Expr binary(Op op, Expr a, Expr b) {
  if (a.is(Op::Constant) && b.is(Op::Constant)) {
    if (const Expr folded = foldBinary(op, a, b))
      return folded;
  } else if (a.is(Op::Constant) && !isFloat(a.type()) && (isCommutative(op) || op == Op::Eq || op == Op::Ne)) {
    std::swap(a, b);
  }
  const bool compares = op >= Op::Lt && op <= Op::Ne;
  Expr simpler;
  if (isFloat(a.type()))
    simpler = simplifyFloat(op, a, b);
  else if (compares)
    simpler = simplifyComparison(op, a, b);
  else
    simpler = a.type() == Type::Bool ? simplifyLogic(op, a, b) : simplifyInteger(op, a, b);
  return simpler ? simpler : intern(op, compares ? Type::Bool : a.type(), {a, b});
}

Expr select(Expr condition, Expr whenTrue, Expr whenFalse) {
  if (condition.is(Op::Constant) || whenTrue == whenFalse)
    return isFalse(condition) ? whenFalse : whenTrue;
  if (condition.is(Op::Not))
    return select(condition[0], whenFalse, whenTrue);
  if (whenTrue.is(Op::Select) && whenTrue[0] == condition)
    return select(condition, whenTrue[1], whenFalse);
  if (whenFalse.is(Op::Select) && whenFalse[0] == condition)
    return select(condition, whenTrue, whenFalse[2]);
  if (whenTrue.type() == Type::Bool && whenTrue.is(Op::Constant))
    return isTrue(whenTrue) ? either(condition, whenFalse) : both(negate(condition), whenFalse);
  if (whenTrue.type() == Type::Bool && whenFalse.is(Op::Constant))
    return isTrue(whenFalse) ? either(negate(condition), whenTrue) : both(condition, whenTrue);
  if (whenTrue.is(Op::Offset) && whenFalse.is(Op::Offset) && whenTrue[0] == whenFalse[0])
    return intern(Op::Offset, Type::Pointer, {whenTrue[0], select(condition, whenTrue[1], whenFalse[1])});
  if (const Expr extreme = asMinOrMax(condition, whenTrue, whenFalse))
    return extreme;
  return intern(Op::Select, whenTrue.type(), {condition, whenTrue, whenFalse});
}

Expr load(Type type, Expr array, Expr bytes, Expr guard, std::int64_t time) {
  if (isFalse(guard))
    return zero(type);
  if (const auto at = asInteger(bytes); at && array.is(Op::Table) && type == array[0].type()) {
    const auto element = static_cast<size_t>(*at / bytesOf(type));
    return element < array->operands.size() ? array[element] : zero(type);
  }
  return intern(Op::Load, type, {array, bytes, guard}, time);
}

Expr result(Expr fold, size_t variable) {
  const Fold parts = Fold::of(fold);
  const Fold::Variable &wanted = parts.variables[variable];
  if (wanted.next == wanted.self || isTrue(lessEqual(parts.counter[1], parts.counter[0])))
    return wanted.initial;
  if (wanted.next.is(Op::Constant) && isTrue(parts.proceed) && isTrue(less(parts.counter[0], parts.counter[1])))
    return wanted.next;
  return named(intern(Op::Result, wanted.self.type(), {fold}, static_cast<std::int64_t>(variable)), wanted.self->name);
}

Expr isNan(Expr e) {
  if (!isFloat(e.type()))
    return boolean(false);
  return e.is(Op::Convert) || e.is(Op::Abs) || e.is(Op::Neg) ? isNan(e[0]) : negate(equal(e, e));
}

Expr allOf(std::span<const Expr> conditions) {
  Expr all = boolean(true);
  for (const Expr condition : conditions)
    all = both(all, condition);
  return all;
}

std::vector<Expr> conjunctsOf(Expr condition) {
  if (!condition.is(Op::And))
    return isTrue(condition) ? std::vector<Expr>{} : std::vector{condition};
  std::vector<Expr> conjuncts = conjunctsOf(condition[0]);
  std::ranges::copy(conjunctsOf(condition[1]), std::back_inserter(conjuncts));
  return conjuncts;
}

Expr rebuild(Expr e, std::vector<Expr> operands) {
  if (operands == e->operands)
    return e;
  Expr rebuilt;
  if (e.is(Op::Convert))
    rebuilt = convert(e.type(), operands[0]);
  else if (e->op >= Op::Neg && e->op <= Op::Abs)
    rebuilt = unary(e->op, operands[0]);
  else if (e->op >= Op::Add && e->op <= Op::Ne)
    rebuilt = binary(e->op, operands[0], operands[1]);
  else if (e.is(Op::Select))
    rebuilt = select(operands[0], operands[1], operands[2]);
  else if (e.is(Op::Load))
    rebuilt = load(e.type(), operands[0], operands[1], operands[2], e->value);
  else if (e.is(Op::Result))
    rebuilt = result(operands[0], static_cast<size_t>(e->value));
  else
    rebuilt = intern(e->op, e.type(), std::move(operands), e->value, e->text);
  return rebuilt.is(Op::Constant) ? rebuilt : located(named(rebuilt, e->name), e->site);
}

std::optional<Expr> divideExactly(Expr bytes, std::int64_t size) {
  if (size == 1)
    return bytes;
  if (const auto constant = asInteger(bytes))
    return *constant % size == 0 ? std::optional(index(*constant / size)) : std::nullopt;
  if (bytes.is(Op::Mul)) {
    if (const auto factor = divideExactly(bytes[1], size))
      return bytes[0] * *factor;
    const auto factor = divideExactly(bytes[0], size);
    return factor ? std::optional(*factor * bytes[1]) : std::nullopt;
  }
  if (!bytes.is(Op::Add) && !bytes.is(Op::Sub) && !bytes.is(Op::Neg) && !bytes.is(Op::Select) && !bytes.is(Op::Min) &&
      !bytes.is(Op::Max))
    return std::nullopt;
  std::vector<Expr> operands = bytes->operands;
  for (Expr &operand : operands) {
    const auto quotient = operand.type() == Type::Bool ? operand : divideExactly(operand, size);
    if (!quotient)
      return std::nullopt;
    operand = *quotient;
  }
  return rebuild(bytes, operands);
}

} // namespace systole
