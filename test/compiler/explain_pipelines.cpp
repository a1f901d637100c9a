// Consecutive nests become one kernel, which stores an intermediate only if something may read it afterwards.
// RUN: systole --explain %s | FileCheck %s --implicit-check-not=unstored
#include <vector>

static void across(const float *in, float *out, int w, int h) {
  for (int y = 0; y < h; ++y)
    for (int x = 1; x < w - 1; ++x)
      out[y * w + x] = in[y * w + x - 1] + in[y * w + x] + in[y * w + x + 1];
}

static void down(const float *in, float *out, int w, int h) {
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x)
      out[y * w + x] = in[(y - 1) * w + x] + in[y * w + x] + in[(y + 1) * w + x];
}

// CHECK:      explain_pipelines.cpp:6: systolic
// CHECK-NEXT: fuses the nests at lines 6, 12
// CHECK:      unstored named
// CHECK:      explain_pipelines.cpp:12: systolic
// CHECK-NEXT: fused into the kernel of line 6
void byClause(const float *in, float *named, float *out, int w, int h) {
#pragma systole scratch(named)
  {
    across(in, named, w, h);
    down(named, out, w, h);
  }
}

// CHECK: fuses
// CHECK: unstored local
void byLiveness(const float *in, float *out, int w, int h, std::size_t cells) {
  std::vector<float> local(cells);
#pragma systole
  {
    across(in, local.data(), w, h);
    down(local.data(), out, w, h);
  }
}

// CHECK: fuses
void visible(const float *in, float *kept, float *out, int w, int h) {
#pragma systole
  {
    across(in, kept, w, h);
    down(kept, out, w, h);
  }
}

// CHECK: fuses
// CHECK: in place image; cells that other blocks read wait aside
void inPlace(float *image, float *rows, int w, int h) {
#pragma systole
  {
    across(image, rows, w, h);
    down(rows, image, w, h);
  }
}

struct Tank {
  std::vector<float> food, prey;
};

// A first member has its struct's address, but a name of its own.
// CHECK: that nothing else overlaps tank_food
void feed(Tank &tank, int n) {
#pragma systole
  for (int i = 1; i < n; ++i)
    tank.food[i] = tank.prey[i - 1] + tank.prey[i];
}

// Each arm of a branch is a pipeline of its own.
// CHECK: fuses    the nests at lines {{[0-9]+}}, {{[0-9]+$}}
// CHECK: fuses    the nests at lines {{[0-9]+}}, {{[0-9]+$}}
// CHECK: the nests are in different arms of a branch
void either(const float *in, float *half, float *out, int w, int h, bool rowsFirst) {
#pragma systole
  if (rowsFirst) {
    across(in, half, w, h);
    down(half, out, w, h);
  } else {
    down(in, half, w, h);
    across(half, out, w, h);
  }
}
