// A nest whose cells each sum products over axes that two operands share.
#pragma once

#include "systole/IR/Nest.h"

namespace systole {

struct Plan;

struct Contraction {
  bool onTensorCores = false;
};

std::vector<std::string> describe(const Contraction &contraction, const Plan &plan);

} // namespace systole
