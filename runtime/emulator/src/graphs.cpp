// Capturing one stream's work, and doing it again.
#include "errors.h"
#include "stream.h"

#include <memory>

using namespace systole::emulator;

struct CUgraphExec_st : CUgraph_st {};

namespace systole::emulator {

void record(cudaGraph_t graph, const std::function<cudaError_t()> &work) {
  graph->work.emplace_back([work] {
    if (const cudaError_t status = work(); status != cudaSuccess)
      abortWith("a graph failed: %s", cudaGetErrorString(status));
  });
}

void enqueueKernel(cudaStream_t stream, KernelLaunch *launch) {
  enqueue(stream, [owned = std::shared_ptr<KernelLaunch>(launch)] { return owned->run(), cudaSuccess; });
}

} // namespace systole::emulator

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  if (!stream || captureOf(stream))
    return fail(cudaErrorStreamCaptureUnsupported);
  setCapture(stream, new CUgraph_st);
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
  *graph = captureOf(stream);
  if (!*graph)
    return fail(cudaErrorInvalidValue);
  setCapture(stream, nullptr);
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status) {
  *status = captureOf(stream) ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *runnable, cudaGraph_t graph, unsigned long long) {
  if (!graph)
    return fail(cudaErrorInvalidValue);
  *runnable = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t runnable, cudaStream_t stream) {
  if (!runnable || captureOf(stream))
    return fail(runnable ? cudaErrorStreamCaptureUnsupported : cudaErrorInvalidValue);
  for (const std::function<void()> &work : runnable->work)
    work();
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t runnable) {
  delete runnable;
  return cudaSuccess;
}
