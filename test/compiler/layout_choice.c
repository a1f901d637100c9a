// The cost model converts an array only where that pays.
// RUN: systole --dump=kernel %s | FileCheck %s --implicit-check-not="it converts"

// A field that every step reads down its columns is transposed, once there are enough steps.
// CHECK:      it converts gain to the layout transposed
// CHECK:      SYSTOLE_LAUNCHER int systole_damp
// CHECK:      if (steps >= {{[0-9]+}}
void damp(float *u, const float *gain, int w, int h, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 1; x < w; ++x)
        u[y * w + x] *= gain[x * h + y];
    for (int y = 0; y < h; ++y)
      u[y * w] = u[y * w + 1];
  }
}

static float odd[2][1001][1001];

static void relax(int t) {
  for (int y = 1; y < 1000; ++y)
    for (int x = 1; x < 1000; ++x)
      odd[(t + 1) % 2][y][x] = odd[t % 2][y - 1][x] + odd[t % 2][y][x - 1] + odd[t % 2][y + 1][x];
}

// Padding gains little in each step.
// CHECK: SYSTOLE_LAUNCHER int systole_briefly
void briefly(void) {
#pragma systole
  for (int t = 0; t < 20; ++t)
    relax(t);
}

// CHECK-COUNT-2: it converts odd to the layout padded
// CHECK-COUNT-2: it converts odd back from the layout padded
// CHECK:         SYSTOLE_LAUNCHER int systole_at_length
void at_length(void) {
#pragma systole
  for (int t = 0; t < 100000; ++t)
    relax(t);
}

typedef struct {
  float re, im;
} Pair;

// One sweep never makes up for two more.
// CHECK: SYSTOLE_LAUNCHER int systole_once
void once(const Pair *in, Pair *out, int n) {
#pragma systole
  for (int i = 1; i < n; ++i)
    out[i] = (Pair){in[i].re - in[i - 1].im, in[i].im + in[i - 1].re};
}

// Steps merge only on planes, so the clause brings those with it.
// CHECK-COUNT-2: it converts {{a|b}} to the layout soa
// CHECK:         steps    4 in each pass
// CHECK-COUNT-2: it converts {{a|b}} back from the layout soa
void merged(Pair *a, Pair *b, int n, int steps) {
#pragma systole steps(4)
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < n; ++i)
      b[i] = (Pair){a[i].re - a[i - 1].im, a[i].im + a[i - 1].re};
    Pair *c = a;
    a = b, b = c;
  }
}

// The rows of these weights are 2 * r + 1 apart, which makes no structs of them.
// CHECK: SYSTOLE_LAUNCHER int systole_weighted
void weighted(float *a, float *b, const float *k, int w, int h, int r) {
#pragma systole
  for (int t = 0; t < 5; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        float sum = 0;
        for (int j = -r; j <= r; ++j)
          for (int i = -r; i <= r; ++i)
            sum += k[(j + r) * (2 * r + 1) + i + r] * a[(y + j + h) % h * w + (x + i + w) % w];
        b[y * w + x] = sum;
      }
    float *c = a;
    a = b, b = c;
  }
}
