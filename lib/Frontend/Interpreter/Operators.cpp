// The Interpreter's built-in operators.
#include "Interpreter.h"
#include "Syntax.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/Symbolic/Bits.h"

namespace systole {
namespace {

/// Arithmetic on halves is done in float, and rounded when it is assigned or cast, as in GCC and Clang.
Expr widened(Expr e) { return isHalf(e.type()) ? convert(Type::F32, e) : e; }

Expr withoutSign(Expr e) { return convert(integerType(bytesOf(e.type()), false), e); }

} // namespace

Expr Interpreter::advance(Expr pointer, Expr elements, clang::QualType elementType, const clang::Stmt *where) {
  if (const clang::QualType entry = context_.getBaseElementType(elementType);
      entry->isPointerType() || (entry->isRecordType() && !entry->isIncompleteType()))
    machine_.rowTables().noteEntries(pointer, context_.getTypeSizeInChars(entry).getQuantity());
  return elementAt(pointer, toIndex(elements) * sizeOf(elementType, where));
}

/// Empty unless the two are pointers whose difference or order cannot be known. A trial's symbols hide whether it can.
Expr Interpreter::unknownGap(Expr a, Expr b, const clang::BinaryOperator *e) {
  return a && b && a.type() == Type::Pointer && b.type() == Type::Pointer && !machine_.isInTrial()
             ? machine_.rowTables().checkDistance(a, b, typeOf(e->getType(), e), site(e))
             : Expr();
}

Expr Interpreter::evaluateUnary(const clang::UnaryOperator *e) {
  const clang::Expr *operand = e->getSubExpr();
  if (e->isIncrementDecrementOp()) {
    const clang::QualType type = operand->getType();
    const Expr address = evaluate(operand), before = read(address, type, operand);
    const Expr step = integer(Type::I32, e->isIncrementOp() ? 1 : -1);
    const Type promoted = bytesOf(before.type()) >= 4 ? before.type() : isFloat(before.type()) ? Type::F32 : Type::I32;
    const Expr after =
        type->isPointerType()
            ? advance(before, step, type->getPointeeType(), e)
            : convert(before.type(), arithmetic(clang::BO_Add, convert(promoted, before), convert(promoted, step)));
    write(address, type, after, operand);
    return e->isGLValue() ? address : e->isPrefix() ? after : before;
  }
  switch (e->getOpcode()) {
  case clang::UO_Deref:
  case clang::UO_AddrOf:
  case clang::UO_Plus:
  case clang::UO_Extension:
    return evaluate(operand);
  case clang::UO_Minus:
    return negative(widened(evaluate(operand)));
  case clang::UO_Not:
    return unary(Op::Not, evaluate(operand));
  case clang::UO_LNot:
    return convert(typeOf(e->getType(), e), negate(condition(operand)));
  default:
    refuse(e, "this operator cannot run on the GPU", "compute its value before the region");
  }
}

Expr Interpreter::arithmetic(clang::BinaryOperatorKind kind, Expr a, Expr b) {
  static const std::map<clang::BinaryOperatorKind, Op> kOps = {
      {clang::BO_Mul, Op::Mul}, {clang::BO_Div, Op::Div}, {clang::BO_Rem, Op::Rem}, {clang::BO_Add, Op::Add},
      {clang::BO_Sub, Op::Sub}, {clang::BO_Shl, Op::Shl}, {clang::BO_Shr, Op::Shr}, {clang::BO_And, Op::And},
      {clang::BO_Xor, Op::Xor}, {clang::BO_Or, Op::Or},   {clang::BO_LT, Op::Lt},   {clang::BO_GT, Op::Lt},
      {clang::BO_LE, Op::Le},   {clang::BO_GE, Op::Le},   {clang::BO_EQ, Op::Eq},   {clang::BO_NE, Op::Ne}};
  if (kind == clang::BO_GT || kind == clang::BO_GE)
    std::swap(a, b);
  if (a.type() == Type::Pointer)
    return comparePointers(kOps.at(kind), a, b);
  a = widened(a);
  const Op op = kOps.at(kind);
  if (wrapsAround(a.type()) && (op == Op::Add || op == Op::Sub || op == Op::Mul))
    return convert(a.type(), binary(op, withoutSign(a), withoutSign(convert(a.type(), b))));
  return binary(op, a, convert(a.type(), b));
}

/// Every later stage takes it that signed arithmetic does not overflow. Under -fwrapv it may, so it is done unsigned.
bool Interpreter::wrapsAround(Type type) const {
  return isSigned(type) && (context_.getLangOpts().isSignedOverflowDefined() || dialect_.asksForWrapping());
}

Expr Interpreter::negative(Expr e) const {
  return wrapsAround(e.type()) ? convert(e.type(), unary(Op::Neg, withoutSign(e))) : unary(Op::Neg, e);
}

Expr Interpreter::evaluateAssignment(const clang::BinaryOperator *e) {
  const clang::Expr *target = e->getLHS();
  const clang::QualType type = target->getType();
  Expr value = evaluate(e->getRHS());
  const Expr address = evaluate(target);
  if (isAggregate(type)) {
    copy(address, value, type, target);
    return address;
  }
  if (const auto *compound = llvm::dyn_cast<clang::CompoundAssignOperator>(e)) {
    const clang::BinaryOperatorKind kind = clang::BinaryOperator::getOpForCompoundAssignment(e->getOpcode());
    const Expr before = read(address, type, target);
    if (type->isPointerType())
      value =
          advance(before, kind == clang::BO_Sub ? unary(Op::Neg, toIndex(value)) : value, type->getPointeeType(), e);
    else
      value = arithmetic(kind, convert(typeOf(compound->getComputationLHSType(), e), before), value);
  }
  value = convert(typeOf(type, e), value);
  write(address, type, value, target);
  return e->isGLValue() ? address : value;
}

/// a <=> b, which gives one of the library's constants.
Expr Interpreter::evaluateOrdering(const clang::BinaryOperator *e) {
  const Expr a = evaluate(e->getLHS()), b = evaluate(e->getRHS());
  const clang::ComparisonCategoryInfo &category = context_.CompCategories.getInfoForType(e->getType());
  const clang::QualType type = category.Record->field_begin()->getType();
  const auto code = [&](const clang::ComparisonCategoryInfo::ValueInfo *outcome) {
    return integer(typeOf(type, e), outcome->getIntValue().getExtValue());
  };
  Expr value = code(category.getEqualOrEquiv());
  if (category.isPartial())
    value = select(arithmetic(clang::BO_EQ, a, b), value, code(category.getUnordered()));
  value = select(arithmetic(clang::BO_GT, a, b), code(category.getGreater()), value);
  const Expr address = allocate(e->getType(), "", e);
  write(address, type, select(arithmetic(clang::BO_LT, a, b), code(category.getLess()), value), e);
  return address;
}

Expr Interpreter::evaluateBinary(const clang::BinaryOperator *e) {
  const clang::Expr *left = e->getLHS(), *right = e->getRHS();
  if (e->isAssignmentOp())
    return evaluateAssignment(e);
  if (e->isCommaOp()) {
    evaluate(left);
    return evaluate(right);
  }
  if (e->isLogicalOp()) {
    const bool isOr = e->getOpcode() == clang::BO_LOr;
    const std::function<Expr()> rest = [&] { return condition(right); }, settled = [&] { return boolean(isOr); };
    const Expr holds = machine_.choose(condition(left), isOr ? settled : rest, isOr ? rest : settled);
    return convert(typeOf(e->getType(), e), holds ? holds : boolean(false));
  }
  if (e->getOpcode() == clang::BO_Cmp)
    return evaluateOrdering(e);
  if (e->isPtrMemOp())
    refuse(e, fmt::format("the operator {} cannot run on the GPU", e->getOpcodeStr().str()),
           "write it with plain members and comparisons");

  if (const Expr bytes = misalignment(e))
    return bytes;
  const Expr a = evaluate(left), b = evaluate(right);
  if (const Expr why = unknownGap(a, b, e))
    return why;
  if (e->getType()->isPointerType()) {
    const auto [pointer, elements] = a.type() == Type::Pointer ? std::pair(a, b) : std::pair(b, a);
    return advance(pointer, e->getOpcode() == clang::BO_Sub ? unary(Op::Neg, toIndex(elements)) : elements,
                   e->getType()->getPointeeType(), e);
  }
  if (e->getOpcode() == clang::BO_Sub && a.type() == Type::Pointer)
    return binary(Op::Div, distance(a, b, asInteger(sizeOf(left->getType()->getPointeeType(), e)).value_or(1)),
                  left->getType()->getPointeeType()->isConstantSizeType()
                      ? index(1)
                      : sizeOf(left->getType()->getPointeeType(), e));
  const Expr value = arithmetic(e->getOpcode(), a, b);
  return e->isComparisonOp() ? convert(typeOf(e->getType(), e), value) : value;
}

Expr Interpreter::evaluateConditional(const clang::AbstractConditionalOperator *e) {
  if (const auto *elided = llvm::dyn_cast<clang::BinaryConditionalOperator>(e))
    frame().opaques[elided->getOpaqueValue()] = evaluate(elided->getCommon());
  const auto arm = [&](const clang::Expr *chosen) {
    return [this, chosen] {
      const Expr value = evaluate(chosen);
      return value && chosen->getType()->isFloat16Type() ? widened(value) : value;
    };
  };
  const Expr value = machine_.choose(condition(e->getCond()), arm(e->getTrueExpr()), arm(e->getFalseExpr()));
  if (value || e->getType()->isVoidType())
    return value;
  return zero(e->isGLValue() ? Type::Pointer : typeOf(e->getType(), e));
}

} // namespace systole
