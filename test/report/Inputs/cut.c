// A step that is cut where it reverses a line. docs/explaining.md shows its graph.
void stir(float *u, float *flux, float *next, const float *k, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int i = 0; i < n - 1; ++i)
      flux[i] = k[i] * (u[i + 1] - u[i]);
    for (int i = 1; i < n - 1; ++i)
      next[i] = u[i] + flux[i] - flux[i - 1];
    for (int i = 0; i < n; ++i)
      u[i] = next[i] + next[n - 1 - i];
  }
}
