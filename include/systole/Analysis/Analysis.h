#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// Splits a region into kernels that keep its dependences, finds what each touches, and gives those
/// with reads at constant offsets their StageGraph. Throws a Refusal if that cannot be done.
Plan analyse(const Region &region, FpMode fp, Precision finest = Precision::Full);

/// Whether a survey between the nests is all that this launch has against fusing with them.
bool mayForgoSurvey(const Launch &launch, const Plan &plan);

std::string islVersion();

} // namespace systole
