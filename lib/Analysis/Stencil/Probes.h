// Sources and receivers: statements on a few cells of the fields, which the rim makes in the holes that it takes.
//
//   u[source] += pulse[t]                                  has the cell (source % w, source / w)
//   for r: traces[t * receivers + r] = u[5 * w + 4 + r]    is a probe: the patch that owns each cell stores to traces
//
// See test/differential/probes.c.
#pragma once

#include "Preconditions.h"

namespace systole {

/// The arrays that only thin nests write, from the fields, and that nothing in the step reads.
std::set<Expr> findRecords(const std::vector<Launch> &launches, const Repeat &loop);

/// Splits the flat indices in thin nests by the strides of those that sweep. Gives what that assumes.
Expr splitFlatIndices(std::vector<Nest> &nests, const Repeat &loop);

/// Throws an Obstacle unless each element of the records is always stored from the same cell.
void requireOwners(Preconditions &preconditions, const Plan &plan, const std::vector<Nest> &nests,
                   const std::set<Expr> &records, Expr step);

} // namespace systole
