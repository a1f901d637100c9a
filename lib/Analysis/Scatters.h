// A list of sources beside a stencil: `for (s) u[at[s]] += pulse[t]`. It is the only scatter that a region may have.
#pragma once

#include "systole/Analysis/RotatingBuffers.h"

namespace systole {

/// Whether it is a write whose place nothing bounds in advance.
bool isScattered(Model &model, const Access &access, const Plan &plan);

/// Refuses a scatter into an array that no stencil among the accesses uses. Gives those that are scattered into.
std::set<Expr> requireStencilsBeside(Model &model, const std::vector<Access> &accesses, const RotatingBuffers &buffers,
                                     const Plan &plan);

/// For each store, a load of its element, under those of its conditions that do not ask that array.
std::vector<Expr> placesOf(const Body &body);

Launch launchOfScatter(Model &model, const Nest &nest, const std::vector<NestLoop> &outer, const Knowledges &knowledge,
                       const Plan &plan);

} // namespace systole
