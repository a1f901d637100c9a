#pragma once

#include "systole/Analysis/Launches.h"

namespace systole {

/// The graph of one nest, or the reason why it has none.
std::variant<StageGraph, std::string> graphOfSweep(Model &model, const Nest &nest, const Plan &plan,
                                                   const Knowledges &knowledge);

} // namespace systole
