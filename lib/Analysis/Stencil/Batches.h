// A graph has three axes at most, so a loop over several volumes is taken off each nest of a time step:
//
//   for b, z, y, x: v[b * size + i] = f(u[b * size + i])     becomes     for z, y, x: v[i] = f(u[i])
//
// and the kernels move their pointers by b * size. See test/differential/batches_of_volumes.cpp.
#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// Nothing unless some nest has four loops. Throws an Obstacle if the outermost is no batch.
std::optional<Batch> takeBatch(std::vector<Launch> &launches, const Repeat &loop);

} // namespace systole
