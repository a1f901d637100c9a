// A nest that is a recurrence along both of its axes may be one along its rows, followed by one down its columns. A
// summed-area table is the usual case. Each pass then has a free loop.
#pragma once

#include "Wavefronts.h"

namespace systole {

/// The nest once for each group of its stores that touches nothing that another writes, such as row and column sums.
std::vector<Nest> independentParts(const Nest &nest);

/// The passes, which run `when` the nest does; none if its recurrences cannot be parted.
std::vector<Statement> splitAxes(const Nest &nest, const Lines &lines, Expr when, FpMode fp);

} // namespace systole
