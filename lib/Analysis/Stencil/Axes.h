// Which loop of a nest goes with which axis of a kernel.
#pragma once

#include "systole/IR/Nest.h"

namespace systole {

/// The counters by how far each moves an address, least first.
std::vector<Expr> byStride(std::vector<Expr> counters, Expr bytes);
/// The address that should decide the order of the axes: a store's or else a load's, which moves with `counter` if any
/// does.
Expr leadingAddressOf(const Body &body, Expr counter = {});

/// By Axis. Lanes lie along the smallest stride. The warp marches along the largest that has neighbours to reuse.
std::vector<Expr> chooseAxes(const Nest &nest, const Body &body);

} // namespace systole
