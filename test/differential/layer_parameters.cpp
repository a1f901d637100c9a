// A layer whose stride, dilation and padding are known only at run time, on the device, where nothing finds out which
// weights are read. In the shortest signal no cell uses the last weights, and they are not there.
// mapping: contraction
// mapping: parallel
#include "device_memory.h"
#include "testing.h"

void layer(const int *in, const int *weights, int *out, int length, int taps, int stride, int dilation, int padding) {
#pragma systole
  for (int t = 0; t < length / 2; ++t)
    for (int f = 0; f < 8; ++f) {
      int sum = 0;
      for (int s = 0; s < taps; ++s) {
        const int u = t * stride + s * dilation - padding;
        if (u >= 0 && u < length)
          for (int c = 0; c < 4; ++c)
            sum += in[u * 4 + c] * weights[(s * 4 + c) * 8 + f];
      }
      out[t * 8 + f] = sum;
    }
}

int main() {
  for (int length = 2; length < 50; length += 40) {
    const int inputs = 4 * length, used = (length > 2 ? 5 : 2) * 4 * 8, outputs = length / 2 * 8;
    int *in = random_ints(inputs, 100), *weights = random_ints(used, 100), *out = random_ints(outputs, 100);
    int *deviceIn = upload(in, inputs), *deviceWeights = upload(weights, used), *deviceOut = upload(out, outputs);
    layer(deviceIn, deviceWeights, deviceOut, length, 5, 2, 3, 3);
    download(in, deviceIn, inputs), download(weights, deviceWeights, used), download(out, deviceOut, outputs);
    free(in), free(weights), REPORT(out, outputs);
  }
}
