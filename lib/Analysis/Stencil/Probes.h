// Receivers: statements that record a few cells of the fields in each step. The rim takes a hole around those cells,
// and the patch that owns each makes its store:
//
//   for r: traces[t * receivers + r] = u[5 * w + 4 + r]
//
// See test/differential/probes.c.
#pragma once

#include "Preconditions.h"

namespace systole {

/// The arrays that only thin nests write, from the fields, and that nothing in the step reads.
std::set<Expr> findRecords(const std::vector<Launch> &launches, const Repeat &loop);

/// Throws an Obstacle unless each element of the records is always stored from the same cell.
void requireOwners(Preconditions &preconditions, const Plan &plan, const std::vector<Nest> &nests,
                   const std::set<Expr> &records, Expr step);

} // namespace systole
