// SIMD vectors, by which Eigen computes and OpenCV rounds. A vector is an aggregate of its lanes, and each operation is
// done lane by lane. Most intrinsics are inline functions over these few, so sums keep the host's order.
#include "Interpreter.h"
#include "systole/IR/Build.h"

#include <cmath>

namespace systole {
namespace {

using llvm::dyn_cast;
using Lanes = std::vector<Expr>;

Expr mathOf(const std::string &function, Expr x) {
  return intern(Op::Call, x.type(), {x}, 0, x.type() == Type::F32 ? function + "f" : function);
}

Expr maskOf(Expr holds, Type type) { return select(holds, integer(type, -1), zero(type)); }

/// A NaN, and whatever is out of range, gives the least integer.
Expr roundedTo(Type whole, Expr x, bool truncates) {
  const Expr rounded = mathOf(truncates ? "trunc" : "rint", x);
  return select(less(unary(Op::Abs, rounded), floating(x.type(), std::ldexp(1, bitsOf(whole) - 1))),
                convert(whole, rounded), integer(whole, minOf(whole)));
}

/// Within each 128 bits, the low lanes come from `a` and the high ones from `b`.
Lanes shuffled(const Lanes &a, const Lanes &b, std::int64_t choices) {
  const size_t group = 16 / bytesOf(a[0].type());
  Lanes lanes;
  for (size_t i = 0; i < a.size(); ++i)
    lanes.push_back((i % group < group / 2 ? a : b)[i - i % group + (choices >> (group == 4 ? i % 4 * 2 : i)) % group]);
  return lanes;
}

/// Each lane of `a` with that of `b`.
Lanes zipped(Lanes a, const Lanes &b, llvm::function_ref<Expr(Expr, Expr)> combine) {
  std::ranges::transform(a, b, a.begin(), combine);
  return a;
}

} // namespace

/// A scalar has one.
Lanes Interpreter::lanesOf(const clang::Expr *e) {
  const Expr value = evaluate(e);
  return e->getType()->isVectorType() ? lanesAt(value, e) : Lanes{value};
}

Lanes Interpreter::lanesAt(Expr address, const clang::Expr *e) {
  Lanes lanes;
  forEachPart(e->getType(), e,
              [&](std::int64_t at, clang::QualType lane) { lanes.push_back(read(memberAt(address, at), lane, e)); });
  return lanes;
}

/// The lanes keep their own type, which may differ from the vector's, as a mask's does.
Expr Interpreter::vectorOf(const Lanes &lanes, const clang::Expr *e, Expr address) {
  if (!e->getType()->isVectorType())
    return lanes[0];
  address = address ? address : allocate(e->getType(), "", e);
  for (const auto [i, lane] : llvm::enumerate(lanes))
    machine_.write(memberAt(address, static_cast<std::int64_t>(i) * bytesOf(lane.type())), lane, site(e));
  return address;
}

Expr Interpreter::evaluateOnLanes(const clang::Expr *e) {
  const auto *vector = e->getType()->getAs<clang::VectorType>();
  if (!vector || vector->getElementType()->isBooleanType())
    return {};
  const Type type = typeOf(vector->getElementType(), e);
  const auto promoted = [](Expr lane) {
    return isInteger(lane.type()) && bytesOf(lane.type()) < 4 ? convert(Type::I32, lane) : lane;
  };
  const auto eachLaneOf = [&](const clang::Expr *operand, llvm::function_ref<Expr(Expr)> change) {
    Lanes lanes = lanesOf(operand);
    lanes.resize(vector->getNumElements(), lanes[0]);
    for (Expr &lane : lanes)
      lane = convert(type, change(lane));
    return vectorOf(lanes, e);
  };
  if (const auto *cast = dyn_cast<clang::CastExpr>(e); cast && cast->getCastKind() == clang::CK_VectorSplat)
    return eachLaneOf(cast->getSubExpr(), std::identity());
  if (const auto *conversion = dyn_cast<clang::ConvertVectorExpr>(e))
    return eachLaneOf(conversion->getSrcExpr(), std::identity());
  if (const auto *sign = dyn_cast<clang::UnaryOperator>(e); sign && sign->getOpcode() == clang::UO_Minus)
    return eachLaneOf(sign->getSubExpr(), [&](Expr lane) { return negative(promoted(lane)); });
  if (const auto *sign = dyn_cast<clang::UnaryOperator>(e); sign && sign->getOpcode() == clang::UO_Not)
    return eachLaneOf(sign->getSubExpr(), [&](Expr lane) { return unary(Op::Not, promoted(lane)); });
  if (const auto *shuffle = dyn_cast<clang::ShuffleVectorExpr>(e); shuffle && shuffle->getNumSubExprs() > 2) {
    Lanes from = lanesOf(shuffle->getExpr(0)), lanes;
    llvm::append_range(from, lanesOf(shuffle->getExpr(1)));
    for (unsigned i = 0; i < vector->getNumElements(); ++i) // -1 stands for any.
      lanes.push_back(from[std::max<std::int64_t>(shuffle->getShuffleMaskIdx(i).getExtValue(), 0)]);
    return vectorOf(lanes, e);
  }

  const auto *operation = dyn_cast<clang::BinaryOperator>(e);
  if (!operation || operation->getOpcode() == clang::BO_Assign || operation->isCommaOp() || operation->isLogicalOp() ||
      operation->isPtrMemOp() || !operation->getLHS()->getType()->isVectorType())
    return {};
  Lanes right = lanesOf(operation->getRHS());
  right.resize(vector->getNumElements(), right[0]);
  const Expr left = evaluate(operation->getLHS());
  const bool assigns = operation->isCompoundAssignmentOp();
  const clang::BinaryOperatorKind kind =
      assigns ? clang::BinaryOperator::getOpForCompoundAssignment(operation->getOpcode()) : operation->getOpcode();
  const auto combine = [&](Expr a, Expr b) {
    const Expr value = arithmetic(kind, promoted(a), promoted(b));
    return operation->isComparisonOp() ? maskOf(value, type) : convert(type, value);
  };
  const Lanes before = lanesAt(left, operation->getLHS());
  if (right[0].type() != before[0].type() && !clang::BinaryOperator::isShiftOp(kind))
    refuseVectors(e);
  return vectorOf(zipped(before, right, combine), e, assigns ? left : Expr());
}

std::optional<Expr> Interpreter::callOnLanes(llvm::StringRef name, const clang::CallExpr *e) {
  const auto argument = [&](unsigned i) { return lanesOf(e->getArg(i)); };
  const auto each = [&](llvm::function_ref<Expr(Expr)> change) {
    Lanes lanes = argument(0);
    llvm::transform(lanes, lanes.begin(), change);
    return vectorOf(lanes, e);
  };
  const auto pairwise = [&](llvm::function_ref<Expr(Expr, Expr)> combine) {
    const Lanes a = argument(0);
    return vectorOf(zipped(a, argument(1), combine), e);
  };
  if (name == "elementwise_sqrt")
    return each([](Expr x) { return mathOf("sqrt", x); });
  if (!name.consume_front("ia32_"))
    return std::nullopt;
  name.consume_back("256");
  if (llvm::is_contained({"shufps", "shufpd", "pshufd"}, name)) {
    const Lanes a = argument(0);
    return vectorOf(shuffled(a, name == "pshufd" ? a : argument(1),
                             e->getArg(e->getNumArgs() - 1)->EvaluateKnownConstInt(context_).getExtValue()),
                    e);
  }
  if (llvm::is_contained({"minps", "minpd"}, name))
    return pairwise([](Expr a, Expr b) { return select(less(a, b), a, b); });
  if (llvm::is_contained({"maxps", "maxpd"}, name))
    return pairwise([](Expr a, Expr b) { return select(less(b, a), a, b); });
  static const std::map<llvm::StringRef, Op> kTests = {
      {"cmpeq", Op::Eq}, {"cmpneq", Op::Ne}, {"cmplt", Op::Lt}, {"cmple", Op::Le}};
  if ((name.ends_with("ps") || name.ends_with("pd")) && kTests.contains(name.drop_back(2)))
    return pairwise([&](Expr a, Expr b) {
      return maskOf(binary(kTests.at(name.drop_back(2)), a, b), integerType(bytesOf(a.type()), true));
    });
  if (!name.consume_front("cvt"))
    return std::nullopt;
  const bool truncates = name.consume_front("t");
  if (name == "ps2dq")
    return each([&](Expr x) { return roundedTo(Type::I32, x, truncates); });
  if (llvm::is_contained({"sd2si", "ss2si", "sd2si64", "ss2si64"}, name))
    return roundedTo(typeOf(e->getType(), e), argument(0)[0], truncates);
  return std::nullopt;
}

} // namespace systole
