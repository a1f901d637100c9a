// A loop at one size, with each of its builds. The list of them is generated from catalog.py.
#pragma once

#include "layers.h"
#include "recurrences.h"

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
template <class T> using Steps2D = void(T *a, T *b, int w, int h, int steps, const T *weights);
template <class T> using Steps3D = void(T *a, T *b, int nx, int ny, int nz, int steps, const T *weights);
template <class T> using Staggered2D = void(T *a, T *b, T *c, int w, int h, int steps);
template <class T> using Leapfrog3D = void(T *a, T *b, const T *velocity, int nx, int ny, int nz, int steps);
template <class T> using Lattice2D = void(T *a, T *b, int w, int h, int steps, T rate);
template <class T> using Stages2D = void(const T *in, T *out, T *, T *, T *, T *, T *, int w, int h);

/// One sweep from an input to an output.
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

/// A time loop or several stages, over buffers of one shape.
template <class T> struct Pipeline {
  int buffers;
  int defined; // the buffers after these are scratch
  std::function<void(const std::vector<T *> &buffers, const Shape &shape, int steps, const T *weights)> run;
};

template <class T> Pipeline<T> asLoop(Steps2D<T> *f) {
  return {2, 2, [f](auto &b, auto &s, int steps, const T *weights) { f(b[0], b[1], s[0], s[1], steps, weights); }};
}
template <class T> Pipeline<T> asLoop(Steps3D<T> *f) {
  return {2, 2,
          [f](auto &b, auto &s, int steps, const T *weights) { f(b[0], b[1], s[0], s[1], s[2], steps, weights); }};
}
template <class T> Pipeline<T> asLoop(Staggered2D<T> *f) {
  return {3, 3, [f](auto &b, auto &s, int steps, const T *) { f(b[0], b[1], b[2], s[0], s[1], steps); }};
}
template <class T> Pipeline<T> asLoop(Leapfrog3D<T> *f) {
  return {3, 3, [f](auto &b, auto &s, int steps, const T *) { f(b[0], b[1], b[2], s[0], s[1], s[2], steps); }};
}
template <class T> Pipeline<T> asLoop(Lattice2D<T> *f) {
  return {2, 2, [f](auto &b, auto &s, int steps, const T *) { f(b[0], b[1], s[0], s[1], steps, T(0.6)); }};
}
template <class T> Pipeline<T> asLoop(Stages2D<T> *f) {
  return {7, 2, [f](auto &b, auto &s, int, const T *) { f(b[0], b[1], b[2], b[3], b[4], b[5], b[6], s[0], s[1]); }};
}

/// L is a Loop or a Pipeline.
template <class L> struct Variant {
  std::string name;
  L loop;
};

template <class L> struct Builds {
  L original;                       // not translated: it runs on the host
  std::vector<Variant<L>> variants; // the first is the baseline, whose bits the others are compared with
};

struct Benchmark {
  std::string name;
  Shape shape;
  int steps;
  int channels;
  int taps;
  int window; // the side of the smallest square or cube that holds the taps
  std::vector<std::string> peers;
  std::variant<Builds<Loop<float>>, Builds<Loop<double>>, Builds<Loop<uint8_t>>, Builds<Pipeline<float>>,
               Builds<Pipeline<double>>, Builds<Recurrence<int>>, Builds<Recurrence<float>>, Builds<Recurrence<double>>,
               Builds<Krylov>, Builds<Layer>>
      builds;
};

std::vector<Benchmark> allBenchmarks();
