// Compares results in the fp modes whose bits differ from the host's, so that a test can print a verdict.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

/// True if all elements agree to a few roundings of `scale`, the size of the terms that were summed.
template <class T> bool near(const std::vector<T> &a, const std::vector<T> &b, T scale) {
  const T tolerance = 16 * std::numeric_limits<T>::epsilon() * scale;
  return std::ranges::equal(a, b, [&](T x, T y) { return std::abs(x - y) <= tolerance; });
}
