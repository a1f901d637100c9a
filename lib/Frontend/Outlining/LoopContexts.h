// What lies between two calls of a region that a loop on the host makes once in each iteration. All of it is a guess,
// which costs only speed if it is wrong.
#pragma once

#include "Split.h"

namespace systole {

/// Nothing if the run is in no such loop, or is not the first in it.
std::optional<LoopContext> loopContextOf(const Marked &run, const std::vector<const clang::Stmt *> &statements,
                                         const RegionMaker &maker,
                                         const std::function<bool(const clang::Stmt *)> &holdsNest);

} // namespace systole
