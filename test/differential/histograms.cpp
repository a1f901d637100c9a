// Integer updates that commute may go to places that the data decides.
#include "device_memory.h"
#include "testing.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace {

void equalise(const uint8_t *in, uint8_t *out, int w, int h) {
  int bins[256] = {0}, below[256];
#pragma systole
  {
    for (int i = 0; i < w * h; ++i)
      ++bins[in[i]];
    int total = 0;
    for (int v = 0; v < 256; ++v)
      below[v] = total += bins[v];
    for (int i = 0; i < w * h; ++i)
      out[i] = below[in[i]] * 255 / (w * h);
  }
}

void gradients(uint8_t *in, uint8_t *out, int w, int h) {
  std::vector<size_t> angles(9);
  unsigned sum = 0;
#pragma systole
  for (int y = 1; y < h; ++y)
    for (int x = 1; x < w; ++x) {
      const int across = in[y * w + x] - in[y * w + x - 1], down = in[y * w + x] - in[(y - 1) * w + x];
      out[y * w + x] = std::abs(across) / 2 + std::abs(down) / 2;
      sum += out[y * w + x];
      if (across != 0)
        angles[int(4.5f + float(down) / 64)] += std::abs(across);
    }
  printf("%u\n", sum), print_digest("angles", angles.data(), angles.size() * sizeof(size_t));
}

// The two may be one bin.
void pairs(const int *a, const int *b, int *counts, int n) {
#pragma systole
  for (int i = 0; i < n; ++i) {
    counts[a[i]] += 3;
    if (i % 3 != 0)
      counts[b[i]] -= a[i];
  }
}

void labels(const int *label, const int *values, int *least, int *most, int *bits, int n) {
#pragma systole
  for (int i = 0; i < n; ++i) {
    least[label[i]] = std::min(least[label[i]], values[i] - 50);
    if (values[i] - 50 > most[label[i]])
      most[label[i]] = values[i] - 50;
    bits[label[i]] ^= 1 << values[i] % 31;
  }
}

void narrow(const uint8_t *in, uint8_t *out, int w, int h) {
  uint16_t counts[300] = {};
  bool seen[1000] = {};
#pragma systole
  for (int i = 0; i < std::min(w * h, 200); ++i) {
    counts[in[i] + 7] += 1000;
    seen[in[i] * 3 + i % 2] = true;
  }
  out[0] = counts[100], print_digest("counts", counts, sizeof counts), print_digest("seen", seen, sizeof seen);
}

void byPlace(const uint8_t *in, uint8_t *, int w, int h) {
  std::vector<int64_t> rings(w * w + h * h);
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      rings[x * x + y * y] |= int64_t{1} << in[y * w + x] % 63;
  print_digest("rings", rings.data(), rings.size() * sizeof(int64_t));
}

void inSteps(int *u, int *v, int *counts, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < n - 1; ++i)
      v[i] = (u[i - 1] + u[i + 1] + t) % 32;
    for (int i = 1; i < n - 1; ++i)
      ++counts[v[i] & 31];
    std::swap(u, v);
  }
}

} // namespace

int main() {
  REPORT_FILTER(equalise, random_bytes)
  REPORT_FILTER(gradients, random_bytes)
  REPORT_FILTER(narrow, random_bytes)
  REPORT_FILTER(byPlace, random_bytes)
  for (const int bins : {1, 40, 20000}) {
    constexpr int kCount = 9000;
    int *a = random_ints(kCount, bins), *b = random_ints(kCount, std::min(bins, 100)), *counts = random_ints(bins, 9);
    int *least = random_ints(bins, 9), *most = random_ints(bins, 9);
    pairs(a, b, counts, kCount);
    int *onDevice = upload(counts, bins);
    labels(a, b, least, most, onDevice, kCount);
    download(counts, onDevice, bins);
#pragma systole data(counts[0 : bins])
    for (int round = 0; round < 2; ++round)
      pairs(b, a, counts, kCount);
    REPORT(counts, bins), REPORT(least, bins), REPORT(most, bins), free(a), free(b);
  }
  int *u = random_ints(500, 32), *v = random_ints(500, 32), *counts = random_ints(32, 5);
  inSteps(u, v, counts, 500, 4);
  REPORT(u, 500), REPORT(v, 500), REPORT(counts, 32);
}
