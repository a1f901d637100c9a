// A region in a CUDA file, after a kernel of the user's own where the compiler is CUDA's.
// mapping: systolic
// max-copies: 0
#include "device_memory.h"
#include "testing.h"

#ifdef __CUDACC__
#define EVERYWHERE __host__ __device__

__global__ void negateKernel(float *values, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    values[i] = -values[i];
}
static void negate(float *values, int n) { negateKernel<<<(n + 127) / 128, 128>>>(values, n); }
#else
#define EVERYWHERE

static void negate(float *values, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    values[i] = -values[i];
}
#endif

EVERYWHERE inline float midpoint(float a, float b) { return 0.5f * (a + b); }

void smooth(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h; ++y)
    for (int x = 0; x < w - 1; ++x)
      out[y * w + x] = midpoint(in[(y - 1) * w + x], in[y * w + x + 1]);
}

int main() {
  FOR_SIZES(w, h) {
    float *in = random_floats(w * h), *out = random_floats(w * h);
    float *deviceIn = upload(in, w * h), *deviceOut = upload(out, w * h);
    negate(deviceIn, w * h);
    smooth(deviceIn, deviceOut, w, h);
    download(in, deviceIn, w * h), download(out, deviceOut, w * h);
    REPORT(in, w * h), REPORT(out, w * h);
  }
}
