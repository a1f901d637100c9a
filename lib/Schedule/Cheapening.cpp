// What nvcc would not find by itself. It knows nothing of a value that came by shuffle, and keeps a clamp for its NaNs:
//
//   (a + b) / 2, of bytes             becomes    (a + b) >> 1
//   uint8_t(clamp(s, 0.f, 255.f))     becomes    saturate<uint8_t>(s), which is one instruction
//
// See test/differential/cheaper_operations.cpp.
#include "Cheapening.h"

#include "Intervals.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace systole {
namespace {

bool isCallOf(Expr e, std::string_view function) {
  return e.is(Op::Call) && (e->text == function || e->text == std::string(function) + "f");
}

bool chooses(Expr e) { return e.is(Op::Select) || isCallOf(e, "fmin") || isCallOf(e, "fmax"); }

/// An expression that only compares one value with the ends of a range, and chooses among the three.
struct Clamp {
  Expr value;
  double top;

  /// Nothing if it does anything else. Truth is 1 or 0.
  std::optional<double> at(double x, Expr e) const {
    if (e == value)
      return x;
    if (e.is(Op::Constant) && isFloat(e.type()) && (floatValueOf(e) == 0 || floatValueOf(e) == top))
      return floatValueOf(e);
    if (!chooses(e) && !e.is(Op::Lt) && !e.is(Op::Le) && !e.is(Op::Not))
      return std::nullopt;
    std::vector<double> parts;
    for (const Expr operand : e->operands)
      if (const std::optional<double> part = at(x, operand))
        parts.push_back(*part);
      else
        return std::nullopt;
    if (e.is(Op::Select))
      return parts[0] != 0 ? parts[1] : parts[2];
    if (e.is(Op::Call))
      return isCallOf(e, "fmin") ? std::fmin(parts[0], parts[1]) : std::fmax(parts[0], parts[1]);
    return e.is(Op::Not) ? parts[0] == 0 : e.is(Op::Lt) ? parts[0] < parts[1] : parts[0] <= parts[1];
  }
};

Expr saturating(Expr conversion) {
  constexpr int kDeepest = 2; // one choice for each end
  const Type type = conversion.type();
  const Expr clamped =
      conversion[0].is(Op::Convert) && conversion[0].type() == Type::I32 ? conversion[0][0] : conversion[0];
  // From a double, the instruction does not make zero of a NaN.
  if ((type != Type::U8 && type != Type::U16) || clamped.type() != Type::F32)
    return conversion;
  Clamp clamp = {clamped, static_cast<double>(maxOf(type))};
  for (int depth = 0; depth < kDeepest && chooses(clamp.value); ++depth) {
    const Expr last = clamp.value->operands.back();
    clamp.value = last.is(Op::Constant) ? clamp.value->operands.rbegin()[1] : last;
  }
  // Nothing changes between these. A NaN gives zero, as it does if it gets through.
  const double ofNan = clamp.at(NAN, clamped).value_or(1);
  const bool saturates = std::ranges::all_of(std::array{-1.0, 0.0, 1.0, clamp.top, clamp.top + 1}, [&](double x) {
    return clamp.at(x, clamped) == std::clamp(x, 0.0, clamp.top);
  });
  return saturates && (ofNan == 0 || std::isnan(ofNan))
             ? named(intern(Op::Call, type, {clamp.value}, 0, "saturate"), conversion->name)
             : conversion;
}

Expr shifting(Expr division, Intervals &intervals) {
  const auto by = static_cast<std::uint64_t>(asInteger(division[1]).value_or(0));
  if (division.type() != Type::I32 || !std::has_single_bit(by) || intervals(division[0]).min < 0)
    return division;
  return named(binary(Op::Shr, division[0], integer(Type::I32, std::countr_zero(by))), division->name);
}

} // namespace

void cheapenOperations(StageGraph &graph) {
  const StageGraph before = graph;
  Intervals intervals(before);
  Rewriter cheapen([&](Expr e) {
    return !e->taps ? e : e.is(Op::Convert) ? saturating(e) : e.is(Op::Div) ? shifting(e, intervals) : e;
  });
  rewriteAll(graph, std::ref(cheapen));
}

} // namespace systole
