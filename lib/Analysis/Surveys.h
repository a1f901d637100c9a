// A survey makes the host wait. Where the region never changes what steers a nest, as with a list of receivers, one
// survey before all kernels serves every step of a time loop.
#pragma once

#include "systole/Analysis/RotatingBuffers.h"

namespace systole {

/// Adds such a survey for the launch of this nest to the plan, if there can be one.
void surveyAhead(Model &model, Launch &launch, const Nest &nest, const std::vector<NestLoop> &outer,
                 const RotatingBuffers &buffers, Plan &plan);

/// Leaves the launch without a survey, if only that keeps it from fusing. A call that needs one then fails.
void forgoSurvey(Launch &launch, const RotatingBuffers &buffers, Plan &plan);

} // namespace systole
