// A fused kernel prefetches one row ahead, or three if it takes several steps in each pass.
// RUN: systole --dump=kernel --steps=1 %s | FileCheck %s -DROWS=1
// RUN: systole --dump=kernel --steps=4 --tune=queue=0 %s | FileCheck %s -DROWS=3
// CHECK: RowReader<float, {{.*}}, /*LookAhead=*/[[ROWS]], /*Early=*/true> pressure_rows(

void sound(float *pressure, float *flow, int w, int h, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h; ++y)
      for (int x = 0; x < w; ++x)
        flow[y * w + x] -= pressure[y * w + x] - pressure[(y - 1) * w + x];
    for (int y = 0; y < h - 1; ++y)
      for (int x = 0; x < w; ++x)
        pressure[y * w + x] -= flow[(y + 1) * w + x] - flow[y * w + x];
  }
}
