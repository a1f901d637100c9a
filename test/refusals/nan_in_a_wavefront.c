// RUN: %{refused}
double relax(double *u, int w, int h) {
  double most = 0;
#pragma systole
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      const int i = y * w + x;
      u[i] = 0.25 * (u[i - w] + u[i - 1] + u[i + 1] + u[i + w]);
      // CHECK: nan_in_a_wavefront.c:[[@LINE+1]]:{{[0-9]+}}: error: as this test is written, a NaN makes 'most' forget
      most = most > u[i] ? most : u[i];
    }
  return most;
}
