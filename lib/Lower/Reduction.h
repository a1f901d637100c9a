// What an Accumulation adds to generated code: a struct for its parts, with a function `combine`, and for a reduction
// the kernel that finishes it.
#pragma once

#include "Routine.h"

namespace systole {

/// How many iterations a loop has.
Expr lengthOf(const NestLoop &loop);

/// Adds the struct and its `combine` to the program.
Record declarePartialResult(Host &host, const Accumulation &accumulation);
/// Gives each part's `left` its field of `totals`.
void bindParts(Writer &writer, const Accumulation &accumulation, const Record &record, const Code &totals);

/// Stores the carries, once the parts are bound.
void storeCarries(Writer &writer, const Plan &plan, const Accumulation &reduction);

/// The reduction of one launch. Without one, it adds nothing.
class Reducer {
public:
  /// `shape` has the grid and the block of the launch's kernel.
  Reducer(Host &host, const Launch &launch, const Code &shape);

  /// Declares the kernel's totals, which Evaluator::accumulate adds to.
  void start(Routine &kernel);
  void passTo(Routine &callee) const;
  /// For each way out of the kernel, which all lanes of a warp must take together.
  void leave(Writer &writer) const;
  /// Launches the finishing kernel. It also makes the host's `afterReduction`, if there is one.
  void finish();

private:
  Host &host_;
  const Launch &launch_;
  Record record_;
  Code totalling_, tally_, totals_;
};

} // namespace systole
