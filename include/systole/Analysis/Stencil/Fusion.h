#pragma once

#include "systole/IR/Plan.h"

#include <span>

namespace systole {

/// Consecutive launches of a plan as one Fusion, all but its schedule, or the reason why they are not one. With `loop`,
/// they are its whole body, and the outputs are the inputs of the next step.
std::variant<Fusion, std::string> fusionOf(const Plan &plan, std::span<const Command> launches, const Repeat *loop);

} // namespace systole
