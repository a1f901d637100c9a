// Each type on tensor cores, and each way that an operand can lie.
// mapping: tensor
#include "small_numbers.h"

#include <algorithm>

void halves(const _Float16 *a, const _Float16 *b, float *c, int m, int n, int depth, float alpha) {
#pragma systole tensor
  for (int i = 0; i < m; ++i)
    for (int k = 0; k < depth; ++k)
      for (int j = 0; j < n; ++j)
        c[i * n + j] += alpha * a[i * depth + k] * b[k * n + j];
}

template <class A, class B, class Sum> void transposed(const A *a, const B *b, Sum *c, int m, int n, int depth) {
#pragma systole tensor(tf32)
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j) {
      Sum sum = 1;
      for (int k = 0; k < depth; ++k)
        sum += static_cast<Sum>(a[k * m + i]) * static_cast<Sum>(b[j * depth + k]);
      c[i * n + j] = sum;
    }
}

// Padded, strided and dilated.
void layer(const int8_t *in, const int8_t *weights, const int *bias, int8_t *out, int size, int channels, int filters) {
  const int half = (size + 1) / 2;
#pragma systole tensor
  for (int y = 0; y < half; ++y)
    for (int x = 0; x < half; ++x)
      for (int f = 0; f < filters; ++f) {
        int sum = bias[f];
        for (int c = 0; c < channels; ++c) {
          int part = 0;
          for (int r = 0; r < 3; ++r)
            for (int s = 0; s < 3; ++s) {
              const int v = 2 * y + 2 * r - 2, u = 2 * x + 2 * s - 2;
              if (v < 0 || v >= size || u < 0 || u >= size)
                continue;
              part += in[(v * size + u) * channels + c] * weights[((f * 3 + r) * 3 + s) * channels + c];
            }
          sum += part;
        }
        out[(y * half + x) * filters + f] = static_cast<int8_t>(std::clamp(sum >> 10, -128, 127));
      }
}

template <class A, class B, class Sum> void reportTransposed(const char *name, int m, int n, int depth) {
  std::vector<Sum> c(m * n);
  const auto a = smallNumbers<A>(m * depth);
  const auto b = smallNumbers<B>(n * depth);
  transposed(a.data(), b.data(), c.data(), m, n, depth);
  report(name, c);
}

int main() {
  const int shapes[][3] = {{1, 1, 1}, {67, 9, 35}, {16, 48, 144}};
  for (const auto [m, n, depth] : shapes) {
    reportTransposed<Bf16, Bf16, float>("bf16", m, n, depth);
    reportTransposed<float, float, float>("tf32", m, n, depth);
    reportTransposed<double, double, double>("f64", m, n, depth);
    reportTransposed<uint8_t, int8_t, int>("u8", m, n, depth);
  }
  // The last fills large tiles in the emulator.
  const int more[][3] = {{5, 3, 0}, {9, 67, 65}, {250, 248, 72}};
  for (const auto [m, n, depth] : more) {
    const auto a = smallNumbers<_Float16>(m * depth), b = smallNumbers<_Float16>(n * depth);
    auto c = smallNumbers<float>(m * n);
    halves(a.data(), b.data(), c.data(), m, n, depth, 0.5F);
    report("f16", c);
  }
  const int layers[][3] = {{1, 16, 2}, {7, 3, 20}, {18, 32, 8}};
  for (const auto [size, channels, filters] : layers) {
    const auto in = smallNumbers<int8_t>(size * size * channels),
               weights = smallNumbers<int8_t>(filters * 9 * channels);
    const auto bias = smallNumbers<int>(filters);
    std::vector<int8_t> out((size + 1) / 2 * ((size + 1) / 2) * filters);
    layer(in.data(), weights.data(), bias.data(), out.data(), size, channels, filters);
    report("layer", out);
  }
}
