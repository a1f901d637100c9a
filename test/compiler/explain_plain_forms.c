// What each plain form assumes, what happens where that fails, and why a form that does not pay is left out.
// RUN: systole --explain %s | FileCheck %s

// CHECK: :[[@LINE+9]]: systolic
// CHECK: steps {{[0-9]+}} in each pass
// CHECK: when pitch is w + 2
// CHECK: and it takes the next plan if 'pitch' is not w + 2
// CHECK: when no earlier plan applies
// CHECK: not merged: that needs what the earlier plan assumes
void stride(float *a, float *b, int w, int h, int pitch, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y <= h; ++y)
      for (int x = 1, i = y * (w + 2) + 1; x <= w; ++x, ++i)
        b[i] = a[i - 1] + a[i + 1] + a[i - pitch] + a[i + pitch];
    float *held = a;
    a = b, b = held;
  }
}

// CHECK: :[[@LINE+7]]: systolic
// CHECK: steps {{[0-9]+}} in each pass
// CHECK: when the planes of u are apart
// CHECK: and it takes the next plan if the loop at line [[@LINE+3]] takes the remainder of a negative
void levels(int n, float u[2][n], int first, int last) {
#pragma systole
  for (int t = last; t >= first; --t)
    for (int i = 1; i < n - 1; ++i)
      u[(t + 1) % 2][i] = u[t % 2][i - 1] + u[t % 2][i + 1];
}

// CHECK: :[[@LINE+5]]: {{systolic|parallel}}
// CHECK: when each row stores all that it reads of line
// CHECK: and it takes the next plan if line [[@LINE+7]] reads an element of 'line' that its row has not stored
void buffered(const float *in, float *out, float *line, int w, int h, int filled) {
#pragma systole
  for (int y = 0; y < h; ++y) {
    for (int x = 0; x < filled; ++x)
      line[x] = in[y * w + x] * in[y * w + x];
    for (int x = 1; x < w; ++x)
      out[y * w + x] = line[x] - line[x - 1];
  }
}

// Its planes are no obstacle, so there is one plan, and the reason is the other one.
// CHECK: :[[@LINE+7]]: {{systolic|parallel}}
// CHECK-NOT: when
// CHECK: not merged: {{.*}}'u' more than 16 cells
// CHECK-NOT: when
void reversed(float *u, float *v, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int i = 0; i < n; ++i)
      v[i] = u[n - 1 - i], v[n + i] = u[n + i];
    float *held = u;
    u = v, v = held;
  }
}

// CHECK: :[[@LINE+4]]: systolic
// CHECK: when no cell's colour is negative
void by_global_place(double *u, int w, int h, int x0, int y0, int colour) {
#pragma systole
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++)
      if ((x + x0 + y + y0) % 2 == colour)
        u[y * w + x] = 0.25 * (u[y * w + x - 1] + u[y * w + x + 1] + u[(y - 1) * w + x] + u[(y + 1) * w + x]);
}
