// The default fp mode gives the same bits under every schedule, on the rim too, and stays near the strict result.
// fp: default
// mapping: systolic
// mapping: parallel
#include <cstring>

#include "closeness.h"
#include "testing.h"

using Image = std::vector<float>;

// A guarded sum, and products that could fuse in more than one way.
static float cell(const Image &in, int x, int y, int w, int h, const float *weights) {
  float sum = 0;
  for (int j = -2; j <= 2; ++j)
    for (int i = -2; i <= 2; ++i)
      if (y + j >= 0 && y + j < h && x + i >= 0 && x + i < w)
        sum += weights[5 * j + i + 12] * in[(y + j) * w + x + i];
  const float centre = in[y * w + x];
  return 0.3f * sum + 0.7f * centre - centre * centre;
}

void strict(const Image &in, Image &out, int w, int h, const float *weights) {
#pragma systole fp(strict)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] = cell(in, x, y, w, h, weights);
}

void parallel(const Image &in, Image &out, int w, int h, const float *weights) {
#pragma systole mapping(parallel)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] = cell(in, x, y, w, h, weights);
}

void oneCell(const Image &in, Image &out, int w, int h, const float *weights) {
#pragma systole cells(1)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] = cell(in, x, y, w, h, weights);
}

void twoCells(const Image &in, Image &out, int w, int h, const float *weights) {
#pragma systole cells(2)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] = cell(in, x, y, w, h, weights);
}

void fourCells(const Image &in, Image &out, int w, int h, const float *weights) {
#pragma systole cells(4) fp(contract)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] = cell(in, x, y, w, h, weights);
}

void eightCells(const Image &in, Image &out, int w, int h, const float *weights) {
#pragma systole cells(8)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * w + x] = cell(in, x, y, w, h, weights);
}

int main() {
  float *weights = random_floats(25);
  FOR_SIZES(w, h) {
    Image in(w * h), exact(w * h), baseline(w * h);
    for (float &value : in)
      value = next_random() / 16777216.0f;
    strict(in, exact, w, h, weights);
    print_digest("strict", exact.data(), exact.size() * sizeof(float));
    parallel(in, baseline, w, h, weights);
    printf("%d x %d: near %d, same bits", w, h, near(baseline, exact, 4.0f));
    for (auto schedule : {oneCell, twoCells, fourCells, eightCells}) {
      Image out(w * h);
      schedule(in, out, w, h, weights);
      printf(" %d", std::memcmp(out.data(), baseline.data(), out.size() * sizeof(float)) == 0);
    }
    printf("\n");
  }
  free(weights);
}
