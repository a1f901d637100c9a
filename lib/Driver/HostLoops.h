// Plans a region that a loop on the host calls once in each step as a time loop of its own. See HostLoop.h.
#pragma once

#include "Pipeline.h"

namespace systole {

/// Schedules an analysed region by the cost model, or else as the tuning file says. It may throw a Refusal.
using StepScheduler = std::function<std::vector<Variant>(const Analysed &, const Requests &, bool asTuned)>;

/// `single` is the region's own analysis. If the steps would not merge, it gives the reason.
std::variant<std::vector<Variant>, std::string> planSteps(const Region &region, const Analysed &single,
                                                          const LoopContext &loop, bool isTuned,
                                                          const StepScheduler &schedule, Dumper &dump);

} // namespace systole
