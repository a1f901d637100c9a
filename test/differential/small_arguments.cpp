// Strides, dilations, padding, sizes of pixels, depths of ghost layers and radii as arguments: likely values and
// others.
#include "testing.h"

#include <algorithm>
#include <utility>

constexpr int kW = 140, kH = 90, kCells = kW * kH;

void convolve(const float *in, float *out, int w, int h, int stride, int dilation, int pad) {
  const int rows = (h + 2 * pad - 2 * dilation - 1) / stride + 1,
            columns = (w + 2 * pad - 2 * dilation - 1) / stride + 1;
#pragma systole mapping(systolic)
  for (int y = 0; y < rows; ++y)
    for (int x = 0; x < columns; ++x) {
      float sum = 0;
      for (int j = 0; j < 3; ++j)
        for (int i = 0; i < 3; ++i) {
          const int row = y * stride + j * dilation - pad, column = x * stride + i * dilation - pad;
          if (row >= 0 && row < h && column >= 0 && column < w)
            sum += float(3 * j + i + 1) * in[row * w + column];
        }
      out[y * columns + x] = sum;
    }
}

void withHoles(const float *in, float *out, int w, int h, int gap) {
#pragma systole mapping(systolic)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = 0;
      for (int j = -2; j <= 2; ++j)
        for (int i = -2; i <= 2; ++i)
          sum += float(j + 5 * i) * in[std::clamp(y - j * gap, 0, h - 1) * w + std::clamp(x - i * gap, 0, w - 1)];
      out[y * w + x] = sum;
    }
}

void periodic(float *u, float *v, int w, int h, int ghosts, int steps) {
  const int pitch = w + 2 * ghosts;
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = ghosts; y < h + ghosts; ++y)
      for (int k = 0; k < ghosts; ++k)
        u[y * pitch + k] = u[y * pitch + w + k], u[y * pitch + w + ghosts + k] = u[y * pitch + ghosts + k];
    for (int k = 0; k < ghosts; ++k)
      for (int x = 0; x < pitch; ++x)
        u[k * pitch + x] = u[(h + k) * pitch + x], u[(h + ghosts + k) * pitch + x] = u[(ghosts + k) * pitch + x];
    for (int y = ghosts; y < h + ghosts; ++y)
      for (int x = ghosts; x < w + ghosts; ++x)
        v[y * pitch + x] =
            0.2f * (u[y * pitch + x - 1] + u[y * pitch + x + 1] + u[(y - 1) * pitch + x] + 2 * u[(y + 1) * pitch + x]);
    std::swap(u, v);
  }
}

void symmetric(const float *in, float *out, int w, int h, int radius) {
#pragma systole mapping(systolic)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      float sum = in[y * w + x];
      for (int r = 1; r <= radius; ++r)
        sum += float(r) * (in[y * w + std::max(x - r, 0)] + in[y * w + std::min(x + r, w - 1)]);
      out[y * w + x] = sum;
    }
}

void smooth(const uint8_t *in, uint8_t *out, int w, int h, int channels) {
#pragma systole mapping(systolic)
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const uint8_t *p = in + (y * w + x) * channels, *below = p + w * channels;
      uint8_t *q = out + (y * w + x) * channels;
      q[0] = uint8_t((p[0] + below[0]) / 2), q[1] = uint8_t((p[1] + below[1]) / 2), q[2] = uint8_t(p[2] ^ below[0]);
    }
}

void pool(const float *in, float *out, int w, int h, int size, int stride, int pad) {
  const int rows = (h + 2 * pad - size) / stride + 1, columns = (w + 2 * pad - size) / stride + 1;
#pragma systole
  for (int y = 0; y < rows; ++y)
    for (int x = 0; x < columns; ++x) {
      float most = -1;
      for (int j = std::max(y * stride - pad, 0); j < std::min(y * stride - pad + size, h); ++j)
        for (int i = std::max(x * stride - pad, 0); i < std::min(x * stride - pad + size, w); ++i)
          most = std::max(most, in[j * w + i]);
      out[y * columns + x] = most;
    }
}

int main() {
  for (const int channels : {3, 4, 5}) {
    uint8_t *in = random_bytes(kCells * channels), *out = random_bytes(kCells * channels);
    smooth(in, out, kW, kH, channels);
    REPORT(out, kCells * channels), free(in);
  }
  for (const int size : {2, 3, 11})
    for (const int stride : {1, 2}) {
      float *in = random_floats(kCells), *out = random_floats(kCells);
      pool(in, out, kW, kH, size, stride, (size - 1) / 2);
      REPORT(out, kCells), free(in);
    }
  for (const int stride : {1, 2, 3})
    for (const int dilation : {1, 2})
      for (const int pad : {0, dilation}) {
        float *in = random_floats(kCells), *out = random_floats(kCells);
        convolve(in, out, kW, kH, stride, dilation, pad);
        REPORT(out, kCells), free(in);
      }
  for (const int gap : {0, 1, 2, 4})
    REPORT_FILTER(withHoles, random_floats, gap);
  for (const int ghosts : {1, 2, 3}) {
    const int cells = (kW + 2 * ghosts) * (kH + 2 * ghosts);
    float *u = random_floats(cells), *v = random_floats(cells);
    periodic(u, v, kW, kH, ghosts, 8);
    REPORT(u, cells), REPORT(v, cells);
  }
  for (const int radius : {0, 1, 2, 4, 5, 6, 7, 15, 16})
    REPORT_FILTER_FROM(17, symmetric, random_floats, radius);
}
