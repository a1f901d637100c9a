// What the original loop gives on the host, for slabs of the grid: a whole grid would take minutes.
#pragma once

#include "benchmark.h"
#include "device.h"

#include <cmath>
#include <limits>

/// Holds the first, some middle and the last layers (rows in 2D, planes in 3D), so that every border is in it.
template <class T> class Reference {
public:
  /// `out` is the output as it is before the loop runs.
  Reference(const Benchmark &benchmark, const Loop<T> &original, const Buffer<T> &in, const Buffer<T> &out,
            const T *weights) {
    const size_t layers = benchmark.shape.back(), layerSize = in.size() / layers;
    const size_t reach = benchmark.window / 2, thickness = 2 * reach + 2;
    Shape shape = benchmark.shape;
    shape.back() = static_cast<int>(thickness);

    for (const size_t first : {size_t{0}, layers / 3, layers - thickness}) {
      std::vector<T> values = out.read(first * layerSize, thickness * layerSize);
      original(in.read(first * layerSize, values.size()).data(), values.data(), shape, weights);
      // The loop takes a cut for a border, so the layers within reach of one are dropped.
      const size_t begin = first == 0 ? 0 : reach, end = first + thickness == layers ? thickness : thickness - reach;
      slabs_.push_back(
          {(first + begin) * layerSize, {values.data() + begin * layerSize, values.data() + end * layerSize}});
    }
  }

  /// The number of elements further from the host's than fused products explain. Integers must be equal.
  size_t countWrong(const Buffer<T> &out) const {
    constexpr double kTolerance = 64.0 * std::numeric_limits<T>::epsilon();
    size_t wrong = 0;
    for (const Slab &slab : slabs_) {
      const std::vector<T> got = out.read(slab.first, slab.values.size());
      for (size_t i = 0; i < got.size(); ++i) {
        const double expected = slab.values[i];
        wrong += !(std::abs(got[i] - expected) <= kTolerance * expected);
      }
    }
    return wrong;
  }

private:
  struct Slab {
    size_t first;
    std::vector<T> values;
  };
  std::vector<Slab> slabs_;
};
