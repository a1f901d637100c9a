// cv::borderInterpolate, whose body is in OpenCV's library, as the conditions that a program would write for it.
#include "Interpreter.h"
#include "systole/IR/Build.h"

namespace systole {
namespace {

enum class Border : std::uint8_t { Constant, Replicate, Reflect, Wrap, Reflect101 }; // cv::BorderTypes

} // namespace

Expr Interpreter::interpolateBorder(const clang::CallExpr *e) {
  const Expr p = evaluate(e->getArg(0)), length = evaluate(e->getArg(1)), type = evaluate(e->getArg(2));
  const Expr none = zero(Type::I32), one = integer(Type::I32, 1), last = length - one;
  const auto is = [&](Border border) { return equal(type, integer(Type::I32, static_cast<int>(border))); };
  const auto isInside = [&](Expr at) { return both(lessEqual(none, at), less(at, length)); };
  const auto clamped = [&](Expr at) { return binary(Op::Min, last, binary(Op::Max, at, none)); };
  const auto modulo = [](Expr a, Expr b) { return binary(Op::Rem, binary(Op::Rem, a, b) + b, b); };

  // One reflection serves a stencil, and can be analysed. A place that the data decides may be anywhere.
  const Expr skipped = convert(Type::I32, is(Border::Reflect101)), half = length - skipped;
  const Expr near = p->loads ? modulo(p, binary(Op::Max, half + half, one)) : p;
  const Expr reflected =
      select(less(near, none), skipped - one - near, select(less(near, length), near, last + half - near));
  const Expr reflects = either(is(Border::Reflect), is(Border::Reflect101));
  machine_.branch(either(less(type, none), less(integer(Type::I32, static_cast<int>(Border::Reflect101)), type)),
                  [&] { machine_.trap(site(e), "cv::borderInterpolate is given an unknown type of border"); });
  if (!p->loads)
    machine_.branch(both(both(reflects, less(one, length)), negate(isInside(reflected))),
                    [&] { machine_.trap(site(e), "the image is narrower than the border that is reflected"); });
  return select(reflects, clamped(reflected),
                select(is(Border::Wrap), modulo(p, length),
                       select(is(Border::Replicate), clamped(p), select(isInside(p), p, integer(Type::I32, -1)))));
}

} // namespace systole
