#include "stream.h"

#include "driver.h"
#include "lifetime.h"
#include "process.h"

#include <utility>

void systole_set_stream(CUstream_st *stream) { systole::detail::thisThread().stream = stream; }

CUstream_st *systole_get_stream() { return systole::detail::thisThread().stream; }

namespace systole::detail {

int currentDevice(Site site) {
  int device = 0;
  checkCuda(site, cudaGetDevice(&device), "find", "the current device");
  return device;
}

unsigned long long currentStreamId(Site site) {
  unsigned long long id = 0;
  checkCuda(site, cudaStreamGetId(systole_get_stream(), &id), "identify", "the stream");
  return id;
}

// The default stream's identity would serve, but asking for it spoils the capture of any blocking stream.
unsigned long long currentContextId() {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (cudaStreamIsCapturing(cudaStreamPerThread, &status) != cudaSuccess) // This gives a new thread its context.
    return cudaGetLastError(), 0;
  return contextId();
}

bool isCapturing(Site site, cudaStream_t stream) {
  // The default stream never is. CUDA would answer with an error while a stream that it must wait for is.
  if (!stream || stream == cudaStreamLegacy || !isCudaUp())
    return false;
  StreamFacts *facts = thisThread().streamFacts;
  const bool isKept = facts && facts->stream_ == stream;
  if (isKept && facts->isCapturing_)
    return *facts->isCapturing_;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  checkCuda(site, cudaStreamIsCapturing(stream, &status), "query", "the stream");
  if (isKept)
    facts->isCapturing_ = status != cudaStreamCaptureStatusNone;
  return status != cudaStreamCaptureStatusNone;
}

StreamFacts::StreamFacts() : outer_(std::exchange(thisThread().streamFacts, this)) {}

StreamFacts::~StreamFacts() { thisThread().streamFacts = outer_; }

const char *whyStreamIsUnusable() {
  if (const char *why = whyCudaIsDown())
    return why;
  cudaStream_t stream = systole_get_stream();
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if ((stream && stream != cudaStreamLegacy) ||
      cudaStreamIsCapturing(stream, &status) != cudaErrorStreamCaptureImplicit)
    return nullptr;
  cudaGetLastError();
  return "CUDA's default stream cannot be used while a blocking stream is captured, and systole_set_stream has named "
         "no other";
}

void refuseCapture(Site site, const char *name) {
  if (isCapturing(site))
    raiseError(site, "cannot capture this in a graph, because " + quoted(name) +
                         " must cross between host and device; keep it in device memory, or in a data scope around the "
                         "capture");
}

void waitForStream(Site site) {
  const OutsideCapture outside;
  checkCuda(site, cudaStreamSynchronize(systole_get_stream()), "finish", "the region");
}

} // namespace systole::detail
