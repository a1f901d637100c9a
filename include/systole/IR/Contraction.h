// A nest whose cells each sum products over axes that two operands share:
//
//   sum[batch][row][column] = initial + the sum over depth of left[batch][row][depth] * right[batch][depth][column]
//
// Each of the four is any number of the source's counters, and an operand is any expression of its own. A padded,
// strided layer is no special case: its rows are (n, y, x), its depth is (r, s, c), and its left operand is zero
// where the source skips a tap.
#pragma once

#include "systole/IR/Nest.h"

#include <array>

namespace systole {

struct Plan;

/// Subscripts first..last, each this many `elements` on.
struct Stride {
  Expr first, last, elements;
};

/// What the launcher tests to learn whether an operand may be copied in aligned vectors.
struct Vectors {
  Expr origin;
  std::vector<Stride> along; // those that a vector may span, fastest first
  std::vector<Stride> across;
};

struct Operand {
  Expr self;              // stands for it in the step
  Expr value;             // zero where it makes the source skip a term
  std::vector<Expr> axes; // the cell counters that only it depends on, fastest first
  bool mayStray = false;  // to elements that the source does not read, so its loads must be held to their spans
  bool liesAlongDepth = true;
  // Only if the value is a load that can be copied as it is. Their sum is its subscript.
  Expr sideOffset = {}, depthOffset = {};
  std::optional<Vectors> vectors = {};
};

/// The left operand depends on these two counters only through their sum, `position`.
struct Slide {
  Expr cell, tap, position;
};

struct Contraction {
  Mapping mapping = Mapping::Contraction;
  Expr sum; // as the nest's stores have it

  // A kernel starts `partial` at `initial`, and gives it the value of `step` for each term. The sum is then `total`.
  Expr partial, initial, step, total;
  std::vector<Expr> depth, batches; // fastest first
  std::array<Operand, 2> operands;
  /// Zeros stand in for terms that the source does not have. That shows only in a NaN, or in the sign of a zero.
  bool addsZeros = false;
  /// Along x and y, if the right operand is a small window of weights that slides over the left.
  std::vector<Slide> window = {};
};

/// The operand with each load held to its array's span, if it may stray. One that is copied in vectors needs no test.
Operand heldToSpans(Operand operand, const Plan &plan, Expr isInVectors = {});
/// One of the Params that this makes. Its operand is the array, and its text the member of the runtime's Span.
inline bool isSpanBound(Expr e) { return e.is(Op::Param) && !e->operands.empty() && e.type() == Type::I64; }

Expr isNegativeZero(Expr e);
/// Whether the zeros that stand in for missing terms may have changed a finished sum.
Expr isInDoubt(Expr sum, Expr initial);

/// Whether `counter` moves a window over the elements that neighbouring cells read, as s does in `in[x + s]`.
bool slides(Expr load, Expr counter, const std::vector<Expr> &cells);

std::vector<std::string> describe(const Contraction &contraction, const Plan &plan);

} // namespace systole
