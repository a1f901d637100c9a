// How a clause refers to an array.
#pragma once

#include "systole/IR/Expr.h"

namespace systole {

/// Whether a clause that gives this name means the array.
inline bool isReachedThrough(Expr array, const std::string &name) {
  return array->name == name || array->name == "self_" + name ||
         (!array->operands.empty() && isReachedThrough(array[0], name));
}

} // namespace systole
