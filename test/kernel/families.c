// One region for each family of kernels.

void sweep(const float *in, float *out, int w, int h) {
#pragma systole mapping(systolic)
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++)
      out[y * w + x] = in[y * w + x - 1] + in[y * w + x + 1] + in[(y - 1) * w + x];
}

void fused(float *now, float *next, int n, int steps) {
#pragma systole steps(2)
  for (int t = 0; t < steps; t++) {
    for (long z = 1; z < n - 1; z++)
      for (long y = 1; y < n - 1; y++)
        for (long x = 1; x < n - 1; x++) {
          const long i = (z * n + y) * n + x;
          next[i] = now[i - 1] + now[i + 1] + now[i - n] + now[i + n] + now[i - (long)n * n] + now[i + (long)n * n];
        }
    float *old = now;
    now = next, next = old;
  }
}

int reduction(const int *in, int n) {
  int total = 0;
#pragma systole mapping(parallel)
  for (int i = 0; i < n; i++)
    total += in[i];
  return total;
}

void scan(const int *in, int *out, int n) {
#pragma systole
  for (int i = 1; i < n; i++)
    out[i] = out[i - 1] + in[i];
}

void wavefront(float *u, int w, int h) {
#pragma systole
  for (int y = 1; y < h; y++)
    for (int x = 1; x < w; x++)
      u[y * w + x] = 0.5f * (u[y * w + x - 1] + u[(y - 1) * w + x]);
}

void contraction(const float *a, const float *b, float *c, int n) {
#pragma systole
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

void tensor(const signed char *a, const signed char *b, int *c, int n) {
#pragma systole tensor
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      int sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}
