// Matrix products and convolution layers. One description covers them all: a product is a layer with a window of one.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

// The signatures of their functions in loops/.
template <class T> using MatrixProduct = void(const T *a, const T *b, T *c, int m, int n, int depth);
template <class T>
using DenseLayer = void(const T *in, const T *weights, const T *bias, T *out, int batch, int h, int w, int channels,
                        int filters);
template <class T>
using DepthwiseLayer = void(const T *in, const T *weights, T *out, int batch, int channels, int h, int w);
template <class T> using ImageFilter = void(const T *in, const T *weights, T *out, int h, int w);

struct Geometry {
  enum Kind : char {
    Matrix,    // the weights are channels x filters
    Dense,     // NHWC and padded, with bias and ReLU
    Depthwise, // NCHW and padded
    Filter     // one channel, with a clamped border
  };
  Kind kind;
  int elementBytes;
  int batch, height, width, channels, filters, window;

  size_t inputs() const { return size_t{1} * batch * height * width * channels; }
  size_t outputs() const { return size_t{1} * batch * height * width * filters; }
  size_t weights() const { return size_t{1} * filters * window * window * (kind == Depthwise ? 1 : channels); }
};

/// All on the device.
struct Tensors {
  const void *in, *weights, *bias;
  void *out;
};

struct Layer {
  Geometry::Kind kind;
  int elementBytes;
  std::function<void(const Tensors &, const Geometry &)> run;
};

template <class T> Layer asLoop(MatrixProduct<T> *f) {
  return {Geometry::Matrix, sizeof(T), [f](const Tensors &t, const Geometry &g) {
            f(static_cast<const T *>(t.in), static_cast<const T *>(t.weights), static_cast<T *>(t.out), g.width,
              g.filters, g.channels);
          }};
}
template <class T> Layer asLoop(DenseLayer<T> *f) {
  return {Geometry::Dense, sizeof(T), [f](const Tensors &t, const Geometry &g) {
            f(static_cast<const T *>(t.in), static_cast<const T *>(t.weights), static_cast<const T *>(t.bias),
              static_cast<T *>(t.out), g.batch, g.height, g.width, g.channels, g.filters);
          }};
}
template <class T> Layer asLoop(DepthwiseLayer<T> *f) {
  return {Geometry::Depthwise, sizeof(T), [f](const Tensors &t, const Geometry &g) {
            f(static_cast<const T *>(t.in), static_cast<const T *>(t.weights), static_cast<T *>(t.out), g.batch,
              g.channels, g.height, g.width);
          }};
}
template <class T> Layer asLoop(ImageFilter<T> *f) {
  return {Geometry::Filter, sizeof(T), [f](const Tensors &t, const Geometry &g) {
            f(static_cast<const T *>(t.in), static_cast<const T *>(t.weights), static_cast<T *>(t.out), g.height,
              g.width);
          }};
}

/// Fills with values in [-1, 1]. The same seed gives the same values.
void fillSigned(void *values, size_t count, int elementBytes, unsigned seed);
/// The outputs that are further from a plain sum in doubles than rounding explains, or are NaN.
size_t countWrong(const Tensors &tensors, const Geometry &geometry);

// The seconds that the library takes for the same work. Each throws std::runtime_error if it cannot do it.
double cublasSeconds(const Tensors &tensors, const Geometry &geometry);
double cudnnSeconds(const Tensors &tensors, const Geometry &geometry);
