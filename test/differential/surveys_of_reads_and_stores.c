// A survey of reads widens an array, and the survey of stores that follows finds nothing more.
#include "testing.h"

void probeAndKick(float *u, float *v, float *traces, const int *probes, const int *kicks, int entries, int w, int h) {
#pragma systole
  for (int t = 0; t < 3; ++t) {
    for (int s = 0; s < entries; ++s)
      traces[t * entries + s] = u[probes[s]];
    for (int y = 2; y < h - 2; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] = (u[y * w + x - 1] + u[y * w + x + 1]) / 2;
    for (int s = 0; s < entries; ++s)
      v[kicks[s]] += (float)s + 1;
    float *old = u;
    u = v;
    v = old;
  }
}

int main(void) {
  enum { W = 50, H = 20, N = W * H, ENTRIES = 3 };
  const int probes[][ENTRIES] = {{5, 420, 530}, {420, 530, N - 1}, {0, 420, N - 1}}, kicks[] = {410, 540, 410};
  for (size_t i = 0; i < COUNT(probes); ++i) {
    float *u = random_floats(N), *v = random_floats(N), *traces = random_floats(3 * ENTRIES);
    probeAndKick(u, v, traces, probes[i], kicks, ENTRIES, W, H);
    REPORT(u, N), REPORT(v, N), REPORT(traces, 3 * ENTRIES);
  }
}
