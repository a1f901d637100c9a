// x86's conversions of one scalar, by which vision libraries round. A vector is an aggregate of its lanes, so the
// intrinsics that fill one are ordinary inline functions.
#include "Interpreter.h"
#include "systole/IR/Build.h"

#include <cmath>

namespace systole {

std::optional<Expr> Interpreter::callOnLanes(llvm::StringRef name, const clang::CallExpr *e) {
  if (!name.consume_front("ia32_cvt"))
    return std::nullopt;
  const bool truncates = name.consume_front("t");
  if (!llvm::is_contained({"sd2si", "ss2si", "sd2si64", "ss2si64"}, name))
    return std::nullopt;
  const Type real = name.starts_with("sd") ? Type::F64 : Type::F32, whole = typeOf(e->getType(), e);
  const Expr x = machine_.read(real, evaluate(e->getArg(0)), site(e));
  const std::string function = std::string(truncates ? "trunc" : "rint") + (real == Type::F32 ? "f" : "");
  const Expr rounded = intern(Op::Call, real, {x}, 0, function);
  // A NaN, and whatever is out of range, gives the least integer.
  return select(less(unary(Op::Abs, rounded), floating(real, std::ldexp(1, bitsOf(whole) - 1))),
                convert(whole, rounded), integer(whole, minOf(whole)));
}

} // namespace systole
