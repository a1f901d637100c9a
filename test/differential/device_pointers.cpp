// The program owns its device memory: Systole copies nothing, and its work is ordered with cudaMemcpy.
// mapping: systolic
// max-copies: 0
#include "device_memory.h"
#include "testing.h"

void filter(const float *in, float *out, const float *weights, int w, int h) {
#pragma systole
  for (int y = 0; y < h - 2; ++y)
    for (int x = 0; x < w - 6; ++x) {
      float sum = 0;
      for (int j = 0; j < 3; ++j)
        for (int i = 0; i < 7; ++i)
          sum += weights[7 * j + i] * in[(y + j) * w + x + i];
      out[y * w + x] = sum;
    }
}

int main() {
  FOR_SIZES(w, h) {
    float *in = random_floats(w * h), *out = random_floats(w * h), *weights = random_floats(21);
    float *deviceIn = upload(in, w * h), *deviceOut = upload(out, w * h), *deviceWeights = upload(weights, 21);
    filter(deviceIn, deviceOut, deviceWeights, w, h);
    download(in, deviceIn, w * h), download(out, deviceOut, w * h), download(weights, deviceWeights, 21);
    REPORT(in, w * h), REPORT(out, w * h), REPORT(weights, 21);
  }
}
