#include "systole/Target/Target.h"

#include <algorithm>
#include <cmath>

namespace systole {

double Target::overlapped(double traffic, double instructions) const {
  return std::pow(std::pow(traffic, overlap.exponent) + std::pow(instructions, overlap.exponent), 1 / overlap.exponent);
}

double Target::threadCost(double bytes, double operations, double loads) const {
  return overlapped(costs.perByte * bytes, costs.perThread + std::max(operations, costs.perCachedLoad * loads));
}

} // namespace systole
