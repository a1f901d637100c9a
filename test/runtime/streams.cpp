// The emulator's streams and captures, which must be no kinder than CUDA's.
#include "check.h"

#include <thread>

namespace {

int *pinned() {
  static int *memory = nullptr;
  CHECK(memory || cudaMallocHost(&memory, sizeof(int)) == cudaSuccess);
  return memory;
}

void put(char value, cudaStream_t stream) { CHECK(cudaMemsetAsync(pinned(), value, 1, stream) == cudaSuccess); }

cudaStream_t streamOf(unsigned flags) {
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreateWithFlags(&stream, flags) == cudaSuccess);
  return stream;
}

void workWaits(cudaStream_t apart, cudaStream_t blocking) {
  int &value = *pinned() = 0;
  put(1, apart), put(2, blocking);
  CHECK(value == 0);
  CHECK(cudaStreamSynchronize(nullptr) == cudaSuccess && value == 2);
  CHECK(cudaStreamQuery(apart) == cudaErrorNotReady && value == 2);
  CHECK(cudaStreamQuery(apart) == cudaSuccess && value == 1);

  cudaEvent_t event = nullptr;
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  put(3, apart), cudaEventRecord(event, apart), put(4, apart);
  cudaStreamWaitEvent(blocking, event);
  CHECK(cudaStreamSynchronize(blocking) == cudaSuccess && value == 3);
  CHECK(cudaDeviceSynchronize() == cudaSuccess && value == 4);
  cudaEventDestroy(event);
}

void pageableMemoryIsDoneWith(cudaStream_t stream) {
  int *device = nullptr, host = 7;
  cudaMalloc(&device, sizeof host);
  cudaMemcpyAsync(device, &host, sizeof host, cudaMemcpyHostToDevice, stream);
  host = 8;
  CHECK(*device != 7);
  cudaMemcpyAsync(&host, device, sizeof host, cudaMemcpyDeviceToHost, stream);
  CHECK(host == 7);
  cudaFree(device);
}

/// How a capture ends if another thread does this meanwhile.
template <class Action> cudaError_t captureBeside(cudaStream_t stream, cudaStreamCaptureMode mode, Action action) {
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamBeginCapture(stream, mode) == cudaSuccess);
  std::thread(action).join();
  const cudaError_t status = cudaStreamEndCapture(stream, &graph);
  cudaGraphDestroy(graph);
  return status;
}

void captures(cudaStream_t apart, cudaStream_t blocking) {
  const auto wait = [] { cudaStreamSynchronize(nullptr); };
  const auto waitRelaxed = [&] {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&mode), wait();
  };
  CHECK(captureBeside(apart, cudaStreamCaptureModeGlobal, wait) == cudaErrorStreamCaptureInvalidated);
  CHECK(captureBeside(apart, cudaStreamCaptureModeThreadLocal, wait) == cudaSuccess);
  CHECK(captureBeside(apart, cudaStreamCaptureModeGlobal, waitRelaxed) == cudaSuccess);
  CHECK(captureBeside(blocking, cudaStreamCaptureModeGlobal, waitRelaxed) == cudaErrorStreamCaptureInvalidated);
}

/// A stream that waits for a captured event is captured too.
void branches(cudaStream_t stream, cudaStream_t branch) {
  cudaEvent_t event = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  int &value = *pinned() = 0;
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaEventRecord(event, stream), cudaStreamWaitEvent(branch, event);
  put(5, branch);
  cudaEventRecord(event, branch), cudaStreamWaitEvent(stream, event);
  CHECK(cudaStreamEndCapture(stream, &graph) == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess && value == 0);
  cudaGraphInstantiate(&runnable, graph), cudaGraphLaunch(runnable, stream);
  CHECK(cudaStreamSynchronize(stream) == cudaSuccess && value == 5);
  cudaGraphExecDestroy(runnable), cudaGraphDestroy(graph), cudaEventDestroy(event);
}

} // namespace

int main() {
  cudaStream_t apart = streamOf(cudaStreamNonBlocking), blocking = streamOf(cudaStreamDefault);
  workWaits(apart, blocking);
  pageableMemoryIsDoneWith(apart);
  captures(apart, blocking);
  branches(apart, blocking);
  cudaStreamDestroy(apart), cudaStreamDestroy(blocking);
}
