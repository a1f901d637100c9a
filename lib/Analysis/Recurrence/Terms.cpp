#include "Terms.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>
#include <cmath>

namespace systole {
namespace {

bool isExtreme(Op op) { return op == Op::Min || op == Op::Max; }

/// The operation that a node applies to its operands.
std::optional<Op> operationOf(Expr e) {
  if (e.is(Op::Call) && (e->text == "fmax" || e->text == "fmaxf"))
    return Op::Max;
  if (e.is(Op::Call) && (e->text == "fmin" || e->text == "fminf"))
    return Op::Min;
  if (e.is(Op::Sub) || e.is(Op::Fma))
    return Op::Add;
  const bool isOne = e.is(Op::Add) || e.is(Op::Mul) || (e->op >= Op::And && e->op <= Op::Max);
  return isOne ? std::optional(e->op) : std::nullopt;
}

class TermFinder {
public:
  TermFinder(Operation operation, Expr self) : operation_(operation), self_(self) {}

  std::optional<Term> operator()(Expr e) {
    if (!known_.contains(e))
      known_.emplace(e, split(e));
    return known_.at(e);
  }

private:
  bool uses(Expr e) const { return dependsOn(e, self_); }

  /// Whether the carried value may pass through this type on its way.
  bool mayPassThrough(Type type) const {
    const Type own = self_.type();
    if (isFloat(own) || isFloat(type))
      return isFloat(own) && isFloat(type) && bytesOf(type) >= bytesOf(own);
    return isExtreme(operation_.op) || own == Type::Bool ? type == own || preservesValue(own, type)
                                                         : isInteger(type) && bytesOf(type) >= bytesOf(own);
  }

  std::optional<Term> with(std::optional<Term> term, Expr operand) const {
    // Rounding keeps the order of floats. Truth commutes only with Or.
    const bool mustFit =
        isInteger(self_.type()) ? isExtreme(operation_.op) : self_.type() == Type::Bool && operation_.op != Op::Or;
    if (!term || (mustFit && !fitsExactly(operand, self_.type())))
      return std::nullopt;
    const Expr value = convert(operation_.type, operand);
    term->value = term->value == operation_.identity() ? value : operation_(term->value, value);
    return term;
  }

  std::optional<Term> split(Expr e) {
    if (!uses(e))
      return with(Term{operation_, boolean(false), operation_.identity()}, e);
    if (!mayPassThrough(e.type()))
      return std::nullopt;
    if (e == self_)
      return Term{operation_, boolean(true), operation_.identity()};
    if (e.is(Op::Convert) || (e.is(Op::Ne) && asInteger(e[1]) == 0))
      return (*this)(e[0]);
    if (e.is(Op::Result))
      return splitFold(e);
    if (e.is(Op::Select)) {
      const auto first = (*this)(e[1]), second = (*this)(e[2]);
      if (uses(e[0]) || !first || !second)
        return std::nullopt;
      return Term{operation_, select(e[0], first->keeps, second->keeps), select(e[0], first->value, second->value)};
    }
    if (operationOf(e) != operation_.op || std::ranges::count_if(e->operands, [&](Expr o) { return uses(o); }) != 1)
      return std::nullopt;
    if (e.is(Op::Fma))
      return uses(e[2]) ? with((*this)(e[2]), e[0] * e[1]) : std::nullopt;
    if (e.is(Op::Sub))
      return uses(e[0]) ? with((*this)(e[0]), unary(Op::Neg, convert(operation_.type, e[1]))) : std::nullopt;
    return uses(e[0]) ? with((*this)(e[0]), e[1]) : with((*this)(e[1]), e[0]);
  }

  /// A tap loop that goes on adding to the carried value may start from the term so far instead.
  std::optional<Term> splitFold(Expr e) {
    Fold fold = Fold::of(e[0]);
    const auto number = static_cast<size_t>(e->value);
    const Fold::Variable variable = fold.variables[number];
    const Expr sum = fresh(Op::Carried, operation_.type, variable.self->name);
    const auto before = (*this)(variable.initial), trip = TermFinder(operation_, variable.self)(variable.next);
    if (!before || !trip || !isTrue(trip->keeps) || variable.self.type() != self_.type())
      return std::nullopt;
    fold.variables[number] = {sum, before->value, operation_(sum, trip->value)};
    // The other variables may be carries too, each of which takes only its own.
    const Expr own = fold.variables[number].next;
    if (std::ranges::none_of(fold.variables, [&](const Fold::Variable &other) {
          return other.self != sum && (dependsOn(own, other.self) || other.self == fold.proceed);
        }))
      fold.variables = {fold.variables[number]};
    const Expr node = fold.node();
    if (uses(node) || dependsOn(node, variable.self))
      return std::nullopt;
    return Term{operation_, before->keeps, result(node, fold.variables.size() == 1 ? 0 : number)};
  }

  Operation operation_;
  Expr self_;
  std::map<Expr, std::optional<Term>> known_;
};

} // namespace

Expr Operation::identity() const {
  if (isFloat(type))
    return floating(type, op == Op::Add ? -0.0 : op == Op::Mul ? 1 : NAN);
  if (op == Op::Min || op == Op::And)
    return integer(type, type == Type::Bool ? 1 : op == Op::And || isUnsigned(type) ? -1 : maxOf(type));
  return integer(type, op == Op::Max ? minOf(type) : op == Op::Mul ? 1 : 0);
}

Expr Operation::operator()(Expr a, Expr b) const {
  if (!isFloat(type) || !isExtreme(op))
    return binary(op, a, b);
  return intern(Op::Call, type, {a, b}, 0,
                std::string(op == Op::Min ? "fmin" : "fmax") + (type == Type::F32 ? "f" : ""));
}

std::optional<Term> termOf(Expr next, Expr self) {
  const Type type = self.type();
  if (type != Type::Bool && !isInteger(type) && type != Type::F32 && type != Type::F64)
    return std::nullopt;
  if (type == Type::Bool)
    for (const bool decisive : {false, true})
      if (substitute(next, {{self, boolean(decisive)}}) == boolean(decisive))
        return Term{{decisive ? Op::Or : Op::And, type}, boolean(true), substitute(next, {{self, boolean(!decisive)}})};
  for (const Op op : {Op::Add, Op::Mul, Op::And, Op::Or, Op::Xor, Op::Min, Op::Max}) {
    const bool isBitwise = op >= Op::And && op <= Op::Xor, wraps = isInteger(type) && !isExtreme(op);
    if (isFloat(type) ? isBitwise : type == Type::Bool && op != Op::Or && op != Op::Xor)
      continue;
    const Operation operation = {op, wraps ? integerType(std::max(bytesOf(type), 4), false) : type};
    if (const auto term = TermFinder(operation, self)(next))
      return term;
  }
  return std::nullopt;
}

bool fitsExactly(Expr e, Type type) {
  if (e.type() == type || preservesValue(e.type(), type) || (e.type() == Type::F32 && type == Type::F64))
    return true;
  if (const auto constant = asInteger(e))
    return !isFloat(type) && *constant >= minOf(type) && *constant <= maxOf(type);
  if (e.is(Op::Convert))
    return (preservesValue(e[0].type(), e.type()) || (isFloat(e[0].type()) && e.type() == Type::F64)) &&
           fitsExactly(e[0], type);
  if (e.is(Op::Select))
    return fitsExactly(e[1], type) && fitsExactly(e[2], type);
  const bool picks = isFloat(e.type()) ? e.is(Op::Abs) || e.is(Op::Neg) : isExtreme(e->op);
  return picks && std::ranges::all_of(e->operands, [&](Expr operand) { return fitsExactly(operand, type); });
}

} // namespace systole
