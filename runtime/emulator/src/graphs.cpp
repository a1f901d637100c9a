// Capturing a stream's work, and doing it again.
#include "driver.h"
#include "errors.h"

#include <algorithm>

using namespace systole::emulator;

struct CUgraphExec_st {
  std::vector<Work> work;
};

namespace systole::emulator {

cudaError_t spoil(cudaGraph_t capture, cudaError_t error) {
  capture->isSpoiled = true;
  return fail(error);
}

} // namespace systole::emulator

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  const Lock lock(driver().mutex);
  Stream *found = findStream(stream);
  if (!found || found->id == driver().defaultStream || found->capture)
    return fail(found ? cudaErrorStreamCaptureUnsupported : cudaErrorInvalidResourceHandle);
  found->capture = driver().captures.emplace_back(new CUgraph_st{{}, mode, std::this_thread::get_id()});
  return admit();
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
  Lock lock(driver().mutex);
  const Stream *found = findStream(stream);
  *graph = found ? found->capture : nullptr;
  if (!*graph)
    return fail(cudaErrorInvalidValue);
  for (auto &[id, joined] : driver().streams)
    if (joined.capture == *graph)
      joined.capture = nullptr;
  driver().captures.erase(std::find(driver().captures.begin(), driver().captures.end(), *graph));
  lock.unlock();
  if (!(*graph)->isSpoiled)
    return admit();
  delete std::exchange(*graph, nullptr);
  return fail(cudaErrorStreamCaptureInvalidated);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status) {
  const Lock lock(driver().mutex);
  const Stream *found = findStream(stream);
  if (!found)
    return fail(cudaErrorInvalidResourceHandle);
  if (captureBlocking(*found))
    return fail(cudaErrorStreamCaptureImplicit);
  *status = !found->capture             ? cudaStreamCaptureStatusNone
            : found->capture->isSpoiled ? cudaStreamCaptureStatusInvalidated
                                        : cudaStreamCaptureStatusActive;
  return admit();
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *runnable, cudaGraph_t graph, unsigned long long) {
  if (!graph)
    return fail(cudaErrorInvalidValue);
  *runnable = new CUgraphExec_st{graph->work};
  return admit();
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t runnable, cudaStream_t stream) {
  if (!runnable)
    return fail(cudaErrorInvalidValue);
  for (const Work &work : runnable->work)
    if (const cudaError_t status = enqueue(stream, work); status != cudaSuccess)
      return status;
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return admit();
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t runnable) {
  delete runnable;
  return admit();
}
