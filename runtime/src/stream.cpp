#include "stream.h"

#include <systole/runtime.h>

namespace {
thread_local CUstream_st *currentStream = nullptr;
} // namespace

void systole_set_stream(CUstream_st *stream) { currentStream = stream; }

CUstream_st *systole_get_stream() { return currentStream; }

namespace systole::detail {

int currentDevice(Site site) {
  int device = 0;
  checkCuda(site, cudaGetDevice(&device), "find", "the current device");
  return device;
}

bool isCapturing(Site site) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  checkCuda(site, cudaStreamIsCapturing(currentStream, &status), "query", "the stream");
  return status != cudaStreamCaptureStatusNone;
}

void waitForStream(Site site) { checkCuda(site, cudaStreamSynchronize(currentStream), "finish", "the region"); }

} // namespace systole::detail
