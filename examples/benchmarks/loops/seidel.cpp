// 20 Gauss-Seidel sweeps of Laplace's equation, in place. The border is fixed.

void seidel(const double *, double *u, int w, int h) {
#pragma systole
  for (int sweep = 0; sweep < 20; ++sweep)
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        u[y * w + x] = 0.25 * (u[(y - 1) * w + x] + u[y * w + x - 1] + u[y * w + x + 1] + u[(y + 1) * w + x]);
}
