// Nests that keep the pragmas of an earlier port, on the nest and inside it.
// mapping: systolic
#include "testing.h"

void openmp_collapsed(const float *in, float *out, int w, int h) {
#pragma systole
#pragma omp parallel for collapse(2) schedule(static)
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++)
      out[y * w + x] = in[(y - 1) * w + x] + in[y * w + x + 1] - in[(y + 1) * w + x - 1];
}

void openmp_region(const double *in, double *out, int w, int h) {
#pragma systole
#pragma omp parallel
  {
#pragma omp for nowait
    for (int y = 1; y < h; y++) {
#pragma omp simd
      for (int x = 1; x < w; x++)
        out[y * w + x] = in[(y - 1) * w + x] * in[y * w + x - 1];
    }
  }
}

void openacc(const float *in, float *out, int w, int h) {
#pragma systole
#pragma acc parallel loop gang copyin(in[0 : w * h]) copy(out[0 : w * h])
  for (int y = 0; y < h - 2; y++) {
#pragma acc loop vector
    for (int x = 0; x < w - 1; x++) {
      float sum = 0;
#pragma acc loop seq
      for (int j = 0; j < 3; j++)
#pragma GCC unroll 2
        for (int i = 0; i < 2; i++)
          sum += in[(y + j) * w + x + i];
      out[y * w + x] = sum;
    }
  }
}

int main(void) {
  REPORT_FILTER(openmp_collapsed, random_floats);
  REPORT_FILTER(openmp_region, random_doubles);
  REPORT_FILTER(openacc, random_floats);
}
