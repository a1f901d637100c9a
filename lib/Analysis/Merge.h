// A solver is written as many short nests, each of which would be a pass over memory. Where a reduction is among them,
// those with the same cells become one nest, as far as their dependences allow, and so does the algebra between them.
#pragma once

#include "systole/Polyhedral/Model.h"

namespace systole {

/// `isSweep` says whether all cells of a nest can run at once.
std::vector<Statement> mergeNests(Model &model, Plan &plan, const std::vector<Statement> &statements,
                                  const std::vector<NestLoop> &outer, const std::function<bool(const Nest &)> &isSweep);

} // namespace systole
