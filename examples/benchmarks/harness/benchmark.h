// A loop at one size, with each of its builds. The list of them is generated from catalog.py.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

/// Cells along each axis, from the fastest in memory to the slowest.
using Shape = std::vector<int>;

// The signatures of the functions in loops/.
template <class T> using Fixed2D = void(const T *in, T *out, int w, int h);
template <class T> using Weighted2D = void(const T *in, T *out, int w, int h, const T *weights);
template <class T> using Weighted3D = void(const T *in, T *out, int nx, int ny, int nz, const T *weights);

template <class T> using Loop = std::function<void(const T *in, T *out, const Shape &shape, const T *weights)>;

template <class T> Loop<T> asLoop(Fixed2D<T> *f) {
  return [f](const T *in, T *out, const Shape &s, const T *) { f(in, out, s[0], s[1]); };
}
template <class T> Loop<T> asLoop(Weighted2D<T> *f) {
  return [f](const T *in, T *out, const Shape &s, const T *weights) { f(in, out, s[0], s[1], weights); };
}
template <class T> Loop<T> asLoop(Weighted3D<T> *f) {
  return [f](const T *in, T *out, const Shape &s, const T *weights) { f(in, out, s[0], s[1], s[2], weights); };
}

template <class T> struct Variant {
  std::string name;
  Loop<T> loop;
};

template <class T> struct Builds {
  Loop<T> original;                 // not translated: it runs on the host
  std::vector<Variant<T>> variants; // the first is the baseline, whose bits the others are compared with
};

struct Benchmark {
  std::string name;
  Shape shape;
  int channels;
  int taps;
  int window; // the side of the smallest square or cube that holds the taps
  std::vector<std::string> peers;
  std::variant<Builds<float>, Builds<double>, Builds<uint8_t>> builds;
};

std::vector<Benchmark> allBenchmarks();
