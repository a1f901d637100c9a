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

unsigned long long currentStreamId(Site site) {
  unsigned long long id = 0;
  checkCuda(site, cudaStreamGetId(currentStream, &id), "identify", "the stream");
  return id;
}

bool isCapturing(Site site) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  checkCuda(site, cudaStreamIsCapturing(currentStream, &status), "query", "the stream");
  return status != cudaStreamCaptureStatusNone;
}

void refuseCapture(Site site, const char *name) {
  if (isCapturing(site))
    raiseError(site, "cannot capture this in a graph, because " + quoted(name) +
                         " must cross between host and device; keep it in device memory, or in a data scope around the "
                         "capture");
}

void waitForStream(Site site) { checkCuda(site, cudaStreamSynchronize(currentStream), "finish", "the region"); }

} // namespace systole::detail
