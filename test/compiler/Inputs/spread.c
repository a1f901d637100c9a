// The loop that docs/architecture.md follows through the dumps.
void spread(float *u, float *v, int w, int h, int steps) {
#pragma systole steps(2)
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 0; x < w; ++x)
        v[y * w + x] = u[(y - 1) * w + x] + 2 * u[y * w + (x + 1) % w] + u[(y + 1) * w + x];
    float *old = u;
    u = v;
    v = old;
  }
}
