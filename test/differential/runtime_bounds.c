// Windows whose two sides are parameters, and tap loops whose bounds are cut at the border.
#include "testing.h"

void valid_correlation(const float *in, float *out, int w, int h, const float *weights, int kw, int kh) {
#pragma systole
  for (int y = 0; y <= h - kh; y++)
    for (int x = 0; x <= w - kw; x++) {
      float sum = 0;
      for (int j = 0; j < kh; j++)
        for (int i = 0; i < kw; i++)
          sum += weights[j * kw + i] * in[(y + j) * w + x + i];
      out[y * w + x] = sum;
    }
}

void cut_window_mean(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      const int top = y > 2 ? y - 2 : 0, bottom = y + 3 < h ? y + 3 : h;
      const int left = x > 2 ? x - 2 : 0, right = x + 3 < w ? x + 3 : w;
      int sum = 0;
      for (int v = top; v < bottom; v++)
        for (int u = left; u < right; u++)
          sum += in[v * w + u];
      out[y * w + x] = sum / ((bottom - top) * (right - left));
    }
}

int main(void) {
  const int windows[][2] = {{3, 3}, {5, 5}, {4, 1}, {2, 11}};
  for (size_t i = 0; i < COUNT(windows); i++) {
    float *weights = random_floats(windows[i][0] * windows[i][1]);
    REPORT_FILTER(valid_correlation, random_floats, weights, windows[i][0], windows[i][1]);
    free(weights);
  }
  REPORT_FILTER(cut_window_mean, random_bytes);
}
