// The emulator's memory calls and the runtime's API, from C.
#undef NDEBUG
#include <cuda_runtime.h>
#include <systole/runtime.h>

#include <assert.h>
#include <math.h>
#include <stdint.h>

int main(void) {
  float host[4] = {0};
  void *device = NULL;
  assert(cudaMalloc(&device, 12) == cudaSuccess && (uintptr_t)device % 256 == 0);
  assert(cudaMemcpy(host, device, 12, cudaMemcpyDeviceToHost) == cudaSuccess && isnan(host[2]) && host[3] == 0);
  assert(cudaMemset(device, 0, 12) == cudaSuccess);
  assert(cudaMemcpy2D(host, 8, device, 4, 4, 2, cudaMemcpyDefault) == cudaSuccess && isnan(host[1]) && host[2] == 0);

  assert(cudaMemcpy(host, device, 12, cudaMemcpyHostToDevice) == cudaErrorInvalidMemcpyDirection);
  assert(cudaMemcpy(host, device, 16, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
  assert(cudaGetLastError() == cudaErrorInvalidValue);
  assert(cudaGetLastError() == cudaSuccess);
  assert(cudaFree(device) == cudaSuccess);
  assert(cudaFree(host) == cudaErrorInvalidValue);

  cudaStream_t stream = NULL;
  assert(cudaStreamCreate(&stream) == cudaSuccess && systole_get_stream() == NULL);
  systole_set_stream(stream);
  assert(systole_get_stream() == stream);
  assert(cudaStreamDestroy(stream) == cudaSuccess);
  return 0;
}
