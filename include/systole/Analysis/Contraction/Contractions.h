#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// Gives a Contraction to each launch that is one.
void findContractions(Plan &plan, const Requests &requests);

} // namespace systole
