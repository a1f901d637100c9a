// Regrouped sums, by clause and by an OpenMP reduction, are held against a wider type, and repeat their bits.
// fp: default
#include "testing.h"

#include <math.h>

static float energy(const float *u, int w, int h) {
  float sum = 0;
#pragma systole
#pragma omp parallel for reduction(+ : sum)
  for (int y = 1; y < h; y++)
    for (int x = 1; x < w; x++)
      sum += u[y * w + x] * u[(y - 1) * w + x - 1];
  return sum;
}

static void running(const float *u, float *sums, int n) {
#pragma systole fp(reassociate)
  for (int i = 0; i < n; i++)
    sums[i] = (i > 0 ? sums[i - 1] : 0) + u[i];
}

struct Moments {
  float second;
};

/// Only the sums that the clause names may be regrouped.
static void moments(const float *u, int n, float *mass, struct Moments *moments) {
#pragma systole reduction(+ : mass, moments->second)
  for (int i = 0; i < n; i++)
    *mass += u[i], moments->second += u[i] * u[i];
}

// The serial loops are the less accurate.
#ifdef SYSTOLE_ENABLED
static const double kTolerance = 1e-6;
#else
static const double kTolerance = 1e-4;
#endif

int main(void) {
  const int w = 1201, h = 500;
  float *u = random_floats(w * h), *sums = random_floats(w * h);
  double wide = 0;
  for (int y = 1; y < h; y++)
    for (int x = 1; x < w; x++)
      wide += (double)u[y * w + x] * u[(y - 1) * w + x - 1];
  const float first = energy(u, w, h), second = energy(u, w, h);
  printf("close %d, same %d\n", fabs(first - wide) < 10 * kTolerance * wide, first == second);

  running(u, sums, w * h);
  int far = 0;
  wide = 0;
  for (int i = 0; i < w * h; i++)
    wide += u[i], far += fabs(sums[i] - wide) > kTolerance * wide;
  printf("%d far\n", far);
  float mass = 0;
  struct Moments higher = {0};
  moments(u, w * h, &mass, &higher);
  printf("mass %d, second %d\n", fabs(mass - wide) < 10 * kTolerance * wide,
         fabs(3 * higher.second / (w * h) - 1) < 0.01);
  free(u), free(sums);
}
