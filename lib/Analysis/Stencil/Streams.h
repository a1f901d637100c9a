// Builds the Dataflow of a nest's interior: chooses the axes, and turns reads at constant offsets
// into taps on streams. Other reads stay loads.
#pragma once

#include "Interior.h"
#include "systole/Polyhedral/Footprints.h"

namespace systole {

/// The counters by how far each moves an address, least first.
std::vector<Expr> byStride(std::vector<Expr> counters, Expr bytes);
/// The address that should decide the order of the axes: a store's or else a load's, which moves with `counter` if any
/// does.
Expr leadingAddressOf(const Body &body, Expr counter = {});

/// The Dataflow, or the reason why there is none.
std::variant<Dataflow, std::string> buildDataflow(const Nest &nest, const Interior &interior, const Plan &plan,
                                                  const std::map<Expr, Knowledge> &knowledge);

} // namespace systole
