// The data chooses among fixed neighbours, by a test, a difference of tests or a table. Nests still fuse.
// mapping: systolic
#include "testing.h"

enum { W = 150, H = 40, N = W * H };

static void thin(const float *in, float *edge, float *out, int w, int h) {
#pragma systole
  {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        edge[y * w + x] = in[y * w + x] * in[y * w + x];
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const float angle = in[y * w + x];
        int dx = -1, dy = 1;
        if (angle < 0.2f)
          dx = 1, dy = 0;
        else if (angle < 0.4f)
          dx = 1;
        else if (angle < 0.6f)
          dx = 0;
        out[y * w + x] = edge[(y + dy) * w + x + dx] - edge[(y - dy) * w + x - dx];
      }
  }
}

static void upwind(const float *wind, float *u, float *v, int w, int h) {
#pragma systole
  for (int t = 0; t < 8; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 0; x < w; ++x) {
        const float c = wind[y * w + x];
        int from = x - (c > 0.7f) + (c < 0.3f);
        from = from < 0 ? 0 : from >= w ? w - 1 : from;
        v[y * w + x] = u[y * w + from] + 0.5f * u[(c > 0.5f ? y - 1 : y + 1) * w + x];
      }
    float *old = u;
    u = v, v = old;
  }
}

// At the border, some directions lead out of the arrays, and are not followed.
static void follow(const float *direction, float *u, float *v, int w, int h) {
  static const int dx[4] = {1, 1, 0, -1};
  static const signed char dy[4] = {0, 1, -1, 1};
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) {
      const int d = (int)(direction[y * w + x] * 100) & 3, nx = x + dx[d], ny = y + dy[d];
      v[y * w + x] = nx >= 0 && nx < w && ny >= 0 && ny < h ? u[ny * w + nx] : 7;
    }
}

int main(void) {
  void (*const loops[])(const float *, float *, float *, int, int) = {thin, upwind, follow};
  for (int i = 0; i < 3; ++i) {
    float *in = random_floats(N), *a = random_floats(N), *b = random_floats(N);
    loops[i](in, a, b, W, H);
    REPORT(a, N), REPORT(b, N), free(in);
  }
}
