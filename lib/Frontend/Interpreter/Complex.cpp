// The Interpreter's complex numbers, which std::complex is built on. In memory one is an aggregate of two floats.
#include "Interpreter.h"
#include "systole/IR/Build.h"

#include <cmath>

namespace systole {
namespace {

using llvm::dyn_cast;

Expr math(const std::string &name, Expr a, Expr b) {
  return intern(Op::Call, a.type(), {a, b}, 0, a.type() == Type::F32 ? name + "f" : name);
}
Expr isInfinite(Expr x) { return equal(unary(Op::Abs, x), floating(x.type(), INFINITY)); }

Complex converted(Type type, const Complex &z) {
  return {convert(type, z.real), z.imag ? convert(type, z.imag) : Expr()};
}
Complex whole(const Complex &z) { return {z.real, z.imag ? z.imag : zero(z.real.type())}; }
Complex plainProduct(const Complex &a, const Complex &b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

/// As in annex G of the C standard: where both parts come out as NaN, an infinite product is recovered.
Complex product(const Complex &a, const Complex &b) {
  const Type type = a.real.type();
  const auto hasInfinity = [](const Complex &z) { return either(isInfinite(z.real), isInfinite(z.imag)); };
  const auto boxed = [&](const Complex &z) {
    const auto part = [&](Expr x) {
      return select(either(hasInfinity(z), isNan(x)), math("copysign", convert(type, isInfinite(x)), x), x);
    };
    return Complex{part(z.real), part(z.imag)};
  };
  const Complex plain = plainProduct(a, b), again = plainProduct(boxed(a), boxed(b));
  const Expr infinite =
      either(either(hasInfinity(a), hasInfinity(b)),
             either(hasInfinity({a.real * b.real, a.imag * b.imag}), hasInfinity({a.real * b.imag, a.imag * b.real})));
  const auto part = [&](Expr usual, Expr recovered) {
    return select(both(isNan(plain.real), isNan(plain.imag)),
                  select(infinite, floating(type, INFINITY) * recovered, usual), usual);
  };
  return {part(plain.real, again.real), part(plain.imag, again.imag)};
}

} // namespace

Type Interpreter::partTypeOf(clang::QualType type, const clang::Stmt *where) {
  const auto *complex = type->getAs<clang::ComplexType>();
  const Type part = typeOf(complex ? complex->getElementType() : type, where);
  if (part != Type::F32 && part != Type::F64)
    refuse(where, fmt::format("the GPU has no type like '{}'", type.getAsString()), "use complex float or double");
  return part;
}

Complex Interpreter::readComplex(Expr address, clang::QualType type, const clang::Stmt *where) {
  if (!type->isAnyComplexType())
    return {read(address, type, where), {}};
  const Type part = partTypeOf(type, where);
  return {machine_.read(part, memberAt(address, 0), site(where)),
          machine_.read(part, memberAt(address, bytesOf(part)), site(where))};
}

Expr Interpreter::temporaryFor(const Complex &z, const clang::Expr *e) {
  const Complex parts = whole(converted(partTypeOf(e->getType(), e), z));
  const Expr address = allocate(e->getType(), "", e);
  machine_.write(memberAt(address, 0), parts.real, site(e));
  machine_.write(memberAt(address, bytesOf(parts.real.type())), parts.imag, site(e));
  return address;
}

Complex Interpreter::complexValueOf(const clang::Expr *e) {
  return e->getType()->isAnyComplexType() ? readComplex(evaluate(e), e->getType(), e) : Complex{valueOf(e), {}};
}

Complex Interpreter::complexArithmetic(const clang::BinaryOperator *e, const Complex &a, const Complex &b) {
  const clang::BinaryOperatorKind kind =
      e->isCompoundAssignmentOp() ? clang::BinaryOperator::getOpForCompoundAssignment(e->getOpcode()) : e->getOpcode();
  const auto apply = [&](Expr x, Expr y) { return arithmetic(kind, x, y); };
  if (kind == clang::BO_Add || kind == clang::BO_Sub)
    return {apply(a.real, b.real), !b.imag                 ? a.imag
                                   : a.imag                ? apply(a.imag, b.imag)
                                   : kind == clang::BO_Sub ? unary(Op::Neg, b.imag)
                                                           : b.imag};
  if (!b.imag)
    return {apply(a.real, b.real), apply(whole(a).imag, b.real)};
  if (kind == clang::BO_Div)
    refuse(e, "compilers round a division by a complex number in different ways, so no kernel can match it",
           "multiply by its conjugate, and divide by its norm");
  if (!a.imag)
    return {a.real * b.real, a.real * b.imag};
  const bool recovers = context_.getLangOpts().getComplexRange() != clang::LangOptions::CX_Basic;
  return recovers ? product(a, b) : plainProduct(a, b);
}

/// Empty unless `e` is an operator or a conversion that takes or gives a complex number.
Expr Interpreter::evaluateComplex(const clang::Expr *e) {
  const auto isComplex = [](const clang::Expr *operand) { return operand->getType()->isAnyComplexType(); };
  if (const auto *literal = dyn_cast<clang::ImaginaryLiteral>(e))
    return temporaryFor({zero(partTypeOf(e->getType(), e)), evaluate(literal->getSubExpr())}, e);
  if (const auto *cast = dyn_cast<clang::CastExpr>(e))
    switch (cast->getCastKind()) {
    case clang::CK_FloatingRealToComplex:
    case clang::CK_FloatingComplexCast:
      return temporaryFor(complexValueOf(cast->getSubExpr()), e);
    case clang::CK_FloatingComplexToReal:
      return complexValueOf(cast->getSubExpr()).real;
    default:
      return {};
    }

  if (const auto *operation = dyn_cast<clang::UnaryOperator>(e); operation && isComplex(operation->getSubExpr())) {
    const clang::UnaryOperatorKind kind = operation->getOpcode();
    if (kind == clang::UO_Real || kind == clang::UO_Imag) {
      const Expr part = memberAt(evaluate(operation->getSubExpr()),
                                 kind == clang::UO_Imag ? bytesOf(partTypeOf(e->getType(), e)) : 0);
      return e->isGLValue() ? part : read(part, e->getType(), e);
    }
    if (kind == clang::UO_Plus || kind == clang::UO_Extension)
      return evaluate(operation->getSubExpr());
    if (kind != clang::UO_Minus && kind != clang::UO_Not)
      return {};
    const Complex z = complexValueOf(operation->getSubExpr());
    return temporaryFor({kind == clang::UO_Minus ? unary(Op::Neg, z.real) : z.real, unary(Op::Neg, z.imag)}, e);
  }

  const auto *operation = dyn_cast<clang::BinaryOperator>(e);
  if (!operation || (!isComplex(operation->getLHS()) && !isComplex(operation->getRHS())) ||
      operation->getOpcode() == clang::BO_Assign || operation->isCommaOp() || operation->isLogicalOp())
    return {};
  const clang::Expr *left = operation->getLHS();
  if (const auto *compound = dyn_cast<clang::CompoundAssignOperator>(e)) {
    const Type type = partTypeOf(compound->getComputationResultType(), e);
    const Complex b = converted(type, complexValueOf(compound->getRHS()));
    const Expr address = evaluate(left);
    const Complex z = complexArithmetic(compound, converted(type, readComplex(address, left->getType(), left)), b);
    isComplex(left) ? copy(address, temporaryFor(z, e), e->getType(), left)
                    : write(address, e->getType(), z.real, left);
    return isComplex(left) || e->isGLValue() ? address : read(address, e->getType(), e);
  }
  const Complex a = complexValueOf(left), b = complexValueOf(operation->getRHS());
  if (!operation->isEqualityOp())
    return temporaryFor(complexArithmetic(operation, a, b), e);
  const Expr same = both(equal(a.real, b.real), equal(whole(a).imag, whole(b).imag));
  return convert(typeOf(e->getType(), e), operation->getOpcode() == clang::BO_EQ ? same : negate(same));
}

std::optional<Expr> Interpreter::callOnComplex(llvm::StringRef name, const clang::CallExpr *e) {
  if (name == "complex")
    return temporaryFor({evaluate(e->getArg(0)), evaluate(e->getArg(1))}, e);
  name.consume_back("f");
  if (!llvm::is_contained({"creal", "cimag", "conj", "cabs", "carg"}, name))
    return std::nullopt;
  const Complex z = complexValueOf(e->getArg(0));
  if (name == "conj")
    return temporaryFor({z.real, unary(Op::Neg, z.imag)}, e);
  if (name == "cabs" || name == "carg")
    return name == "cabs" ? math("hypot", z.real, z.imag) : math("atan2", z.imag, z.real);
  return name == "creal" ? z.real : z.imag;
}

} // namespace systole
