// So many blocks that they really wait for each other, which they never do in the emulator.
// sanitize: no
#include "testing.h"

#include <algorithm>
#include <vector>

static void sweep(double *u, const double *mask, int w, int h) {
  for (int y = 2; y < h - 1; ++y)
    for (int x = 1; x < w - 3; ++x)
      if (!mask || mask[y * w + x] > 0.2)
        u[y * w + x] =
            0.2 * (u[(y - 2) * w + x + 3] + u[y * w + x - 1] + u[y * w + x + 2] + u[(y + 1) * w + x - 1]) + 0.1;
}

static void relax(double *u, int w, int h, int sweeps) {
#pragma systole
  for (int s = 0; s < sweeps; ++s)
    sweep(u, nullptr, w, h);
}

static void relaxSome(double *u, const double *mask, int w, int h, int sweeps) {
#pragma systole
  for (int s = 0; s < sweeps; ++s)
    sweep(u, mask, w, h);
}

static float accumulate(const float *in, float *sums, unsigned *counts, int n) {
  float sum = 0;
  unsigned count = 0;
#pragma systole fp(reassociate)
  for (int i = 0; i < n; ++i)
    sums[i] = sum += in[i], counts[i] = count += in[i] > 0.5F;
  return sum;
}

int main() {
  const int w = 2051, h = 1500, sweeps = 35, n = 50'000'017;
  double *u = random_doubles(w * h), *mask = random_doubles(w * h);
  std::vector<double> expected(u, u + w * h);
  relax(u, w, h, sweeps), relaxSome(u, mask, w, h, 3);
  for (int s = 0; s < sweeps + 3; ++s)
    sweep(expected.data(), s < sweeps ? nullptr : mask, w, h);
  printf("wavefronts agree: %d\n", std::equal(expected.begin(), expected.end(), u));

  float *in = random_floats(n);
  std::vector<float> first(n), again(n);
  std::vector<unsigned> counts(n);
  const float total = accumulate(in, first.data(), counts.data(), n);
  bool repeats = true;
  for (int run = 0; run < 5; ++run)
    repeats = repeats && accumulate(in, again.data(), counts.data(), n) == total && again == first;
  double wide = 0;
  unsigned count = 0, wrong = 0;
  for (int i = 0; i < n; ++i) {
    wide += in[i], count += in[i] > 0.5F;
    wrong += counts[i] != count || first[i] < wide * (1 - 1e-5) || first[i] > wide * (1 + 1e-5);
  }
  printf("scans repeat: %d, wrong: %u\n", repeats, wrong);
  free(u), free(mask), free(in);
}
