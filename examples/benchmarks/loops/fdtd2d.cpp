// Maxwell's equations in 2D by finite differences: three staggered fields, each updated in place.

void fdtd2d(double *ex, double *ey, double *hz, int w, int h, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h; ++y)
      for (int x = 0; x < w; ++x)
        ey[y * w + x] -= 0.5 * (hz[y * w + x] - hz[(y - 1) * w + x]);
    for (int y = 0; y < h; ++y)
      for (int x = 1; x < w; ++x)
        ex[y * w + x] -= 0.5 * (hz[y * w + x] - hz[y * w + x - 1]);
    for (int y = 0; y < h - 1; ++y)
      for (int x = 0; x < w - 1; ++x)
        hz[y * w + x] -= 0.7 * (ex[y * w + x + 1] - ex[y * w + x] + ey[(y + 1) * w + x] - ey[y * w + x]);
  }
}
