// A time loop's passes, whichever kernels make them.
#pragma once

#include "Rim.h"

namespace systole {

/// The launcher's variables for a time loop.
struct TimeLoop {
  const Repeat &repeat;
  std::vector<Code> rings; // the runtime's
  Code done;               // the steps so far
  std::optional<Code> leg; // if it has alternatives
};

/// Runs passes while enough iterations are left, and counts those it does.
void lowerPasses(Host &host, const TimeLoop &loop, const Fusion &fusion);

/// The loop over runs of equal passes. `plan` gives the first run that is no deeper than its argument. `body` gets the
/// runtime's Passes.
void forEachRun(Writer &writer, const Code &deepest, const std::function<Code(Code)> &plan,
                const std::function<void(const Code &)> &body);

/// The loop over the passes of a run. `launch` adds the kernels of one.
For forEachPass(Host &host, const TimeLoop &loop, const Fusion &fusion, const Code &passes, StepReducer *reducer,
                const std::function<void(PassArguments)> &launch);

} // namespace systole
