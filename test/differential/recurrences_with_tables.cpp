// A recurrence's kernel has room in shared memory for large tables of weights too.
// mapping: scan
#include "device_memory.h"

#include <cstdio>
#include <vector>

constexpr int kWeights = 4000;

void filterRows(const float *in, float *out, const float *k, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 1; x < w; ++x)
      out[y * w + x] = 0.5f * out[y * w + x - 1] + (k[0] + k[kWeights - 1]) * in[y * w + x];
}

void addUp(const int *in, int *out, const int *k, int n) {
  int total = 0;
#pragma systole
  for (int i = 0; i < n; ++i) {
    int weight = 0;
    for (int j = 0; j < kWeights; j += 1333)
      weight += k[j];
    out[i] = total += weight * in[i];
  }
}

template <class T, class Region> void run(Region region) {
  std::vector<T> in(40 * 40), out(40 * 40), k(kWeights);
  for (int i = 0; i < kWeights; ++i)
    k[i] = static_cast<T>(i % 5), in[i % in.size()] = static_cast<T>(i % 7);
  T *weights = upload(k.data(), k.size());
  region(in.data(), out.data(), weights);
  download(k.data(), weights, k.size());
  std::printf("%a %a\n", static_cast<double>(out[77]), static_cast<double>(out.back()));
}

int main() {
  run<float>([](const float *in, float *out, const float *k) { filterRows(in, out, k, 40, 40); });
  run<int>([](const int *in, int *out, const int *k) { addUp(in, out, k, 40 * 40); });
}
