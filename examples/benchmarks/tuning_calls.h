// How the tuning benchmarks call each loop: once, on device arrays, with weights that keep a time loop's values finite.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

/// Grids of one size, which hold the same uneven values from 0 to 1.
template <class T> class Grids {
public:
  Grids(int count, size_t cells) {
    constexpr size_t kPeriod = 1000003;
    std::vector<T> pattern(std::min(cells, kPeriod));
    for (size_t i = 0; i < pattern.size(); ++i)
      pattern[i] = static_cast<T>(i * i * 2654435761U % kPeriod) / kPeriod;
    for (int i = 0; i < count; ++i) {
      void *grid = nullptr;
      check(cudaMalloc(&grid, cells * sizeof(T)));
      T *first = grids_.emplace_back(static_cast<T *>(grid));
      check(cudaMemcpy(first, pattern.data(), pattern.size() * sizeof(T), cudaMemcpyHostToDevice));
      for (size_t done = pattern.size(); done < cells; done *= 2)
        check(cudaMemcpy(first + done, first, std::min(done, cells - done) * sizeof(T), cudaMemcpyDeviceToDevice));
    }
  }
  Grids(const Grids &) = delete;
  Grids &operator=(const Grids &) = delete;
  ~Grids() {
    for (T *grid : grids_)
      check(cudaFree(grid));
  }

  T *operator[](int i) const { return grids_[i]; }

private:
  static void check(cudaError_t status) {
    if (status != cudaSuccess)
      std::fprintf(stderr, "%s\n", cudaGetErrorString(status)), std::exit(1);
  }

  std::vector<T *> grids_;
};

struct Size {
  int taps, steps, x, y, z = 1;

  size_t cells() const { return static_cast<size_t>(x) * y * z; }
  template <class T> std::vector<T> weights() const { return std::vector<T>(taps, T(1) / taps); }
};

inline void call(void (*filter)(const float *, float *, int, int, const float *), Size size) {
  const Grids<float> grids(2, size.cells());
  filter(grids[0], grids[1], size.x, size.y, size.weights<float>().data());
}

template <class T> void call(void (*steps)(T *, T *, int, int, int, const T *), Size size) {
  const Grids<T> grids(2, size.cells());
  steps(grids[0], grids[1], size.x, size.y, size.steps, size.weights<T>().data());
}

template <class T> void call(void (*steps)(T *, T *, int, int, int, int, const T *), Size size) {
  const Grids<T> grids(2, size.cells());
  steps(grids[0], grids[1], size.x, size.y, size.z, size.steps, size.weights<T>().data());
}

inline void call(void (*stages)(const float *, float *, float *, float *, float *, float *, float *, int, int),
                 Size size) {
  const Grids<float> grids(7, size.cells());
  stages(grids[0], grids[1], grids[2], grids[3], grids[4], grids[5], grids[6], size.x, size.y);
}

inline void call(void (*leapfrog)(float *, float *, const float *, int, int, int, int), Size size) {
  const Grids<float> grids(3, size.cells());
  leapfrog(grids[0], grids[1], grids[2], size.x, size.y, size.z, size.steps);
}

inline void call(void (*staggered)(double *, double *, double *, int, int, int), Size size) {
  const Grids<double> grids(3, size.cells());
  staggered(grids[0], grids[1], grids[2], size.x, size.y, size.steps);
}
