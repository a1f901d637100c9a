// From a read of an array to the iteration that stored the element.
#pragma once

#include "systole/IR/Nest.h"
#include "systole/IR/Rewrite.h"

namespace systole {

/// One store, with the loops around it that its readers do not share.
struct Producer {
  std::vector<NestLoop> loops;
  Store store;
  bool isStale = false; // Something that it reads has been written since.
};

/// Which iteration of a producer stores to an address, and under what condition one does.
struct Origin {
  Substitution counters;
  Expr exists;
};

/// Nothing unless each counter moves the store along a dimension of its own, one element at a time.
std::optional<Origin> originOf(const Producer &producer, Expr bytes);

} // namespace systole
