// Time steps of a 5-point stencil, with a pointer swap.
void relax(float *a, float *b, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x)
        b[y * n + x] = 0.25F * (a[(y - 1) * n + x] + a[y * n + x - 1] + a[y * n + x + 1] + a[(y + 1) * n + x]);
    float *swap = a;
    a = b;
    b = swap;
  }
}
