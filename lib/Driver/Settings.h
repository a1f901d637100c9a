// Between the tuner's Settings and the scheduler's own terms.
#pragma once

#include "systole/Driver/Driver.h"
#include "systole/Tuning/Setting.h"

namespace systole {

/// Without what a clause or a flag has decided, or rules out.
Setting freePartOf(Setting setting, const Requests &requests, const Tuning &tuning);

/// Adds the free part.
void apply(const Setting &setting, Requests &requests, Tuning &tuning);

} // namespace systole
