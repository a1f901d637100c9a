// Helpers that helpers.cpp calls from its regions.
#pragma once

#include <cmath>

namespace pixel {

inline float square(float v) { return v * v; }
inline float length(float a, float b) { return std::sqrt(square(a) + square(b)); }

inline float minmod(float a, float b, float floor = 0) {
  if (a * b <= floor)
    return 0;
  if (std::fabs(a) < std::fabs(b))
    return a;
  return b;
}

} // namespace pixel
