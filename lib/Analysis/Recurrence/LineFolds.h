#pragma once

#include "systole/IR/Nest.h"

namespace systole {

/// A long sum along a line for each cell, as loops again. It is then a recurrence, whose reads are coalesced.
std::optional<Statement> withLineFoldOpened(const Nest &nest, bool reduces);

} // namespace systole
