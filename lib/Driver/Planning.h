// From a region to the plans that its launcher chooses between.
#pragma once

#include "systole/Driver/Driver.h"

namespace systole {

/// Is offered each stage's result, as a function that prints it.
using Dumper = std::function<void(Dump, const std::function<std::string()> &)>;

/// Follows `region.requests`, in which flags and clauses have been merged. Throws a Refusal.
std::vector<Variant> planVariants(Region region, const Tuning &tuning, const Dumper &dump);

} // namespace systole
