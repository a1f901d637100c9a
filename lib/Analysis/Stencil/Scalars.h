// Parts a time step into its nests on fields, and what it does with scalars: reductions, and the algebra around them.
//
//   change = 0; for y, x: { v = f(u); change = max(change, |v - u|); }
//
// If only the last step's scalars are ever read, the passes leave them out, and that step runs on its own. Otherwise
// the passes total each step's terms, and a kernel after each pass does the algebra of all its steps.
#pragma once

#include "systole/IR/Plan.h"

#include <span>

namespace systole {

struct PartedStep {
  /// Under their conditions that depend on the step. Each that reduces has terms for all of `totals`.
  std::vector<Nest> nests;
  std::vector<Expr> conditions; // the others
  std::vector<Launch> scalars = {};
  Accumulation totals = {};
  bool dropsScalars = false;
  std::set<Expr> readAtLast = {};         // the arrays that those read, in the last step
  std::set<Expr> records = {};            // see findRecords
  std::multimap<size_t, Nest> lists = {}; // by how many of `nests` come before each
  std::optional<Batch> batch = {};
  int members = 1; // as in a Fusion
};

/// Throws an Obstacle.
PartedStep partStep(const Plan &plan, std::span<const Command> commands, const Repeat *loop);

Body onlyWhere(Expr condition, Body body, const Accumulation &totals);

} // namespace systole
