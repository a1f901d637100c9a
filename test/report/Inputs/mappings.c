// A region for each kind of kernel.
void box(const float *in, float *out, int w, int h, const float *weights) {
#pragma systole cells(4)
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      float sum = 0;
      for (int j = -1; j <= 1; ++j)
        for (int i = -1; i <= 1; ++i)
          sum += weights[j * 3 + i + 4] * in[(y + j) * w + x + i];
      out[y * w + x] = sum;
    }
}

void relax(double *a, double *b, int n, int steps) {
#pragma systole cells(2) steps(4)
  for (int t = 0; t < steps; ++t) {
    for (int x = 1; x < n - 1; ++x)
      b[x] = a[x - 1] + a[x + 1];
    double *swap = a;
    a = b;
    b = swap;
  }
}

void gather(const int *where, const short *from, short *to, int n) {
#pragma systole mapping(parallel)
  for (int i = 0; i < n; ++i)
    to[i] = from[where[i]];
}

int prefix(const int *in, int *out, int n) {
  int total = 0, most = 0;
#pragma systole
  {
    for (int i = 0; i < n; ++i)
      out[i] = total += in[i];
    for (int i = 0; i < n; ++i)
      most = out[i] > most ? out[i] : most;
  }
  return most;
}

void seidel(float *u, int n) {
#pragma systole
  for (int y = 1; y < n; ++y)
    for (int x = 1; x < n; ++x)
      u[y * n + x] += u[(y - 1) * n + x] + u[y * n + x - 1];
}

void product(const double *a, const double *b, double *c, int n) {
#pragma systole tensor
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      double sum = 0;
      for (int k = 0; k < n; ++k)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}
