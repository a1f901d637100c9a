// The pictures of the page, as SVG.
#pragma once

#include "systole/Report/Explanation.h"

namespace systole {

/// Lanes against steps, with the shuffles as arrows. Empty for a mapping that has no such steps.
std::string drawSchedule(const KernelFacts &kernel);

/// The graph of a step's nests, and where it is cut into kernels. Empty if there is nothing to cut, or too much to
/// draw.
std::string drawStages(const Totals &totals, const std::vector<KernelFacts> &kernels);

/// Each prediction under the GPU's ceilings, with its number. Empty if none has both bytes and operations.
std::string drawRoofline(const std::map<int, Prediction> &predictions, const Target &target);

} // namespace systole
