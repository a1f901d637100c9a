// Library functions that the Interpreter knows by their meaning, having no body to inline.
#include "Interpreter.h"
#include "SortingNetworks.h"
#include "systole/IR/Build.h"
#include "systole/Symbolic/Bits.h"

#include <cmath>

namespace systole {
namespace {

using llvm::dyn_cast;

/// CUDA has each of these under the same name, and with `f` for float.
bool isCudaMath(llvm::StringRef name) {
  return llvm::is_contained(
      {"acos", "acosh",     "asin",      "asinh",  "atan",   "atan2",     "atanh", "cbrt",   "ceil",  "cos",
       "cosh", "copysign",  "erf",       "erfc",   "exp",    "exp10",     "exp2",  "expm1",  "fdim",  "floor",
       "fmax", "fmin",      "fmod",      "hypot",  "ldexp",  "lgamma",    "log",   "log10",  "log1p", "log2",
       "logb", "llrint",    "llround",   "lrint",  "lround", "nearbyint", "pow",   "rint",   "round", "sin",
       "sinh", "nextafter", "remainder", "scalbn", "sqrt",   "tan",       "tanh",  "tgamma", "trunc"},
      name);
}

} // namespace

/// The value of an argument, whether it is passed as one or by reference.
Expr Interpreter::valueOf(const clang::Expr *argument) {
  const Expr evaluated = evaluate(argument);
  return argument->isGLValue() ? read(evaluated, argument->getType(), argument) : evaluated;
}

std::optional<Expr> Interpreter::callMath(llvm::StringRef name, const clang::CallExpr *e) {
  const auto argument = [&](unsigned i) { return evaluate(e->getArg(i)); };
  const auto isFamily = [&](llvm::StringRef stem) { return name == stem || name == (stem + "f").str(); };
  if (isFamily("fabs") || llvm::is_contained({"abs", "labs", "llabs"}, name)) {
    const Expr x = argument(0);
    return wrapsAround(x.type()) ? select(less(x, zero(x.type())), negative(x), x) : unary(Op::Abs, x);
  }
  if (isFamily("fma"))
    return intern(Op::Fma, typeOf(e->getType(), e), {argument(0), argument(1), argument(2)});
  if (llvm::is_contained({"isnan", "isinf", "isinf_sign", "isfinite", "signbit"}, name)) {
    const Expr x = argument(0), infinity = floating(x.type(), INFINITY);
    const Expr negative = less(
        intern(Op::Call, x.type(), {floating(x.type(), 1), x}, 0, x.type() == Type::F32 ? "copysignf" : "copysign"),
        zero(x.type()));
    const Expr holds = name == "signbit" ? negative
                       : name == "isnan" ? binary(Op::Ne, x, x)
                                         : binary(name == "isfinite" ? Op::Lt : Op::Eq, unary(Op::Abs, x), infinity);
    const Expr answer = convert(typeOf(e->getType(), e), holds);
    return name == "isinf_sign" ? select(negative, unary(Op::Neg, answer), answer) : answer;
  }
  static const std::map<llvm::StringRef, clang::BinaryOperatorKind> kQuietTests = {{"isless", clang::BO_LT},
                                                                                   {"islessequal", clang::BO_LE},
                                                                                   {"isgreater", clang::BO_GT},
                                                                                   {"isgreaterequal", clang::BO_GE}};
  if (kQuietTests.contains(name)) {
    const Expr a = argument(0), b = argument(1);
    return convert(typeOf(e->getType(), e), arithmetic(kQuietTests.at(name), a, b));
  }
  if (isFamily("sincos") || isFamily("modf")) {
    const Expr x = argument(0);
    const auto call = [&](const std::string &stem, std::vector<Expr> operands) {
      return intern(Op::Call, x.type(), std::move(operands), 0, x.type() == Type::F32 ? stem + "f" : stem);
    };
    const Expr first = call(isFamily("modf") ? "trunc" : "sin", {x});
    machine_.write(argument(1), first, site(e));
    if (isFamily("modf"))
      return call("copysign", {select(equal(x, first), zero(x.type()), x - first), x});
    machine_.write(argument(2), call("cos", {x}), site(e));
    return Expr();
  }
  if (const auto value = callOnLanes(name, e))
    return value;
  if (const auto value = callOnComplex(name, e))
    return value;
  if (const auto value = bitFunction(name, [&] { return argument(0); }))
    return value;
  if (!isCudaMath(name) && !(name.ends_with("f") && isCudaMath(name.drop_back())))
    return std::nullopt;

  std::vector<Expr> arguments(e->getNumArgs());
  for (unsigned i = 0; i < e->getNumArgs(); ++i)
    arguments[i] = argument(i);
  if (isFamily("pow") && arguments[1] == floating(arguments[1].type(), 2)) // Host compilers do the same.
    return arguments[0] * arguments[0];
  return intern(Op::Call, typeOf(e->getType(), e), arguments, 0, name.str());
}

/// CUDA's __half and __nv_bfloat16: each operation is done in float, and rounded at once.
std::optional<Expr> Interpreter::callOnHalves(const clang::FunctionDecl *function, const clang::CallExpr *e) {
  const auto isHalf = [](clang::QualType type) { return type->isRecordType() && !isAggregate(type); };
  if (const auto *member = dyn_cast<clang::CXXMemberCallExpr>(e);
      member && isHalf(member->getObjectType()) && llvm::isa<clang::CXXConversionDecl>(function))
    return convert(typeOf(e->getType(), e),
                   read(evaluate(member->getImplicitObjectArgument()), member->getObjectType(), e));
  if (function->getIdentifier() && e->getNumArgs() == 1 && (isHalf(e->getType()) || isHalf(e->getArg(0)->getType())) &&
      llvm::is_contained({"__half2float", "__float2half", "__float2half_rn", "__double2half", "__bfloat162float",
                          "__float2bfloat16", "__float2bfloat16_rn", "__double2bfloat16"},
                         function->getName()))
    return convert(typeOf(e->getType(), e), valueOf(e->getArg(0)));

  const auto *operation = dyn_cast<clang::CXXOperatorCallExpr>(e);
  if (!operation || !isHalf(e->getArg(0)->getType()))
    return std::nullopt;
  const Type half = typeOf(e->getArg(0)->getType(), e);
  if (e->getNumArgs() == 1 && operation->getOperator() == clang::OO_Minus)
    return convert(half, unary(Op::Neg, convert(Type::F32, valueOf(e->getArg(0)))));
  if (!operation->isInfixBinaryOp() || isAggregate(e->getArg(1)->getType()) ||
      !(operation->isAssignmentOp() || isHalf(e->getArg(1)->getType())))
    return std::nullopt;
  const clang::BinaryOperatorKind kind = clang::BinaryOperator::getOverloadedOpcode(operation->getOperator());
  Expr value = convert(half, valueOf(e->getArg(1)));
  if (!operation->isAssignmentOp())
    return convert(typeOf(e->getType(), e), arithmetic(kind, valueOf(e->getArg(0)), value));
  const Expr address = evaluate(e->getArg(0));
  if (kind != clang::BO_Assign)
    value = arithmetic(clang::BinaryOperator::getOpForCompoundAssignment(kind), read(address, e->getType(), e), value);
  write(address, e->getType(), value, e);
  return address;
}

bool Interpreter::sortLocalArray(const clang::Expr *first, const clang::Expr *last, const clang::Expr *order,
                                 const clang::CallExpr *e) {
  constexpr std::int64_t kMaxSorted = 81;
  const clang::CXXRecordDecl *functor = order ? order->getType()->getAsCXXRecordDecl() : nullptr;
  const llvm::StringRef way = !order ? "less" : functor && functor->isInStdNamespace() ? functor->getName() : "";
  if (!first->getType()->isPointerType() || !first->getType()->getPointeeType()->isArithmeticType() ||
      (way != "less" && way != "greater"))
    return false;
  const clang::QualType type = first->getType()->getPointeeType();
  const std::int64_t size = bytesOf(typeOf(type, e));
  const Expr begin = evaluate(first), length = distance(evaluate(last), begin, size);
  const std::int64_t longest = asInteger(length).value_or(machine_.bytesFrom(begin).value_or(INT64_MAX) / size);
  if (longest > kMaxSorted)
    refuse(e, fmt::format("only a local array of up to {} elements can be sorted in a cell", kMaxSorted),
           "copy the window to a local array of constant size");
  const int count = static_cast<int>(std::max<std::int64_t>(longest, 0));
  const SortingNetwork network =
      type->isIntegerType() && asInteger(length) ? shortNetwork(count) : stableNetwork(count);
  std::vector<Expr> values(count);
  for (int i = 0; i < count; ++i)
    values[i] = read(advance(begin, index(i), type, e), type, e);
  int reached = 0; // If the length is a variable, the rest of the array stays as it is.
  for (const auto [low, high] : network.exchanges) {
    const Expr a = values[low], b = values[high];
    reached = std::max(reached, high);
    const Expr exchange =
        both(less(index(reached), length), arithmetic(way == "less" ? clang::BO_LT : clang::BO_GT, b, a));
    values[low] = select(exchange, b, a);
    values[high] = select(exchange, a, b);
  }
  for (int i = 0; i < count; ++i)
    write(advance(begin, index(i), type, e), type, values[network.order[i]], e);
  return true;
}

std::optional<Expr> Interpreter::callLibrary(const clang::FunctionDecl *function, const clang::CallExpr *e) {
  if (const auto value = callOnHalves(function, e))
    return value;
  if (const auto value = callOnContainer(function, e))
    return value;
  if (evaluateRelease(e))
    return Expr();
  if (!function->getIdentifier())
    return std::nullopt;
  llvm::StringRef name = function->getName();
  const bool isBuiltin = name.consume_front("__builtin_");
  const unsigned count = e->getNumArgs();
  const clang::FunctionDecl *own = function->getDefinition();
  if (const unsigned kind = function->getMemoryFunctionKind();
      count >= 3 && (!own || context_.getSourceManager().isInSystemHeader(own->getLocation())) &&
      llvm::is_contained({clang::Builtin::BImemcpy, clang::Builtin::BImemmove, clang::Builtin::BImemset}, kind))
    return callOnBlock(kind, e);

  if (!own && count == 3 && function->getQualifiedNameAsString() == "cv::borderInterpolate")
    return interpolateBorder(e);
  if (isBuiltin || function->isInStdNamespace()) {
    if (name.ends_with("is_constant_evaluated") || name == "constant_p")
      return zero(typeOf(e->getType(), e));
    if (llvm::is_contained({"expect", "assume_aligned", "launder", "addressof", "__addressof"}, name) ||
        (count == 1 && llvm::is_contained({"move", "forward", "as_const", "move_if_noexcept"}, name))) {
      const Expr value = evaluate(e->getArg(0));
      for (const clang::Expr *hint : llvm::drop_begin(e->arguments()))
        evaluateForEffects(hint);
      return value;
    }
    if (name == "prefetch")
      evaluateForEffects(e->getArg(0));
    if (name == "prefetch" || name == "assume")
      return Expr();
    const unsigned iterators = name == "sort" || name == "stable_sort" ? 2 : name == "nth_element" ? 3 : 0;
    if (iterators != 0 && count >= iterators &&
        sortLocalArray(e->getArg(0), e->getArg(iterators - 1), count > iterators ? e->getArg(iterators) : nullptr, e))
      return Expr();
  }
  if (isBuiltin && count <= 1 && (name.starts_with("inf") || name.starts_with("huge_val") || name.starts_with("nan")))
    return evaluateLiteral(e);
  const bool isLibrarys =
      context_.getSourceManager().isInSystemHeader(function->getFirstDecl()->getLocation()) || function->getBuiltinID();
  if (isBuiltin || (function->isExternC() && isLibrarys && !function->hasBody()))
    return callMath(name, e);
  return std::nullopt;
}

} // namespace systole
