// A flipped 4 x 6 window, off centre, whose taps outside the image are skipped.
// mapping: systolic
#include "testing.h"

void convolve(const float *image, float *result, long w, long h, const float (&taps)[4][6]) {
#pragma systole
  for (long y = 0; y < h; y++)
    for (long x = 0; x < w; x++) {
      result[x + w * y] = 0;
      for (int m = 0; m < 4; m++)
        for (int n = 0; n < 6; n++) {
          const long yy = y + 1 - m, xx = x + 2 - n;
          if (yy < 0 || yy >= h || xx < 0 || xx >= w)
            continue;
          result[x + w * y] += image[xx + w * yy] * taps[m][n];
        }
    }
}

int main() {
  float taps[4][6];
  for (auto &row : taps)
    for (float &tap : row)
      tap = next_random() % 200 / 77.0f - 1;
  FOR_SIZES(w, h) {
    float *image = random_floats(w * h), *result = random_floats(w * h);
    convolve(image, result, w, h, taps);
    REPORT(image, w * h), REPORT(result, w * h);
  }
}
