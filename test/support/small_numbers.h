// Inputs whose sums of products are exact in any order, so that tensor cores must give the host's bits.
#pragma once

#include "testing.h"

#include <type_traits>
#include <vector>

#ifdef SYSTOLE_ENABLED
#include <cuda_bf16.h>
using Bf16 = __nv_bfloat16;
#else
using Bf16 = float; // Not every host compiler has such a type, and these values are the same in both.
#endif

/// Any 8-bit integers, or else whole numbers from -8 to 7.
template <class T> std::vector<T> smallNumbers(size_t count) {
  std::vector<T> values(count);
  for (T &value : values)
    if constexpr (sizeof(T) == 1)
      value = static_cast<T>(next_random() >> 8);
    else
      value = static_cast<T>(static_cast<float>(next_random() >> 8 & 15) - 8);
  return values;
}

/// NaNs count as one value, since their bits may differ.
template <class T> void report(const char *name, std::vector<T> values) {
  for (T &value : values)
    if constexpr (!std::is_integral_v<T>)
      value = __builtin_isnan(static_cast<double>(value)) ? T(12345) : value;
  print_digest(name, values.data(), values.size() * sizeof(T));
}
