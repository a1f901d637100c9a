// A region reads and stores __managed__ variables in the order of its stream.
#include <cstdio>

__managed__ float gain = 1;
__device__ __managed__ int total;

__global__ void setLater() {
  for (const long long start = clock64(); clock64() - start < 50000000;) {
  }
  gain = 5, total = 1000;
}

void scaleAndCount(float *values, int n) {
#pragma systole
  for (int i = 0; i < n; ++i) {
    values[i] = gain * static_cast<float>(i);
    total += 1;
  }
}

int main() {
  static float values[100];
  scaleAndCount(values, 100);
  setLater<<<1, 1>>>();
  scaleAndCount(values, 100);
  std::printf("%g %d\n", values[2], total);
}
