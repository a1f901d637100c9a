#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <vector>

/// What a capture has recorded, in order.
struct CUgraph_st {
  std::vector<std::function<void()>> work;
};

namespace systole::emulator {

/// Null unless the stream is capturing. Only a stream that the program has created can.
cudaGraph_t captureOf(cudaStream_t stream);
void setCapture(cudaStream_t stream, cudaGraph_t graph);

void record(cudaGraph_t graph, const std::function<cudaError_t()> &work);

/// Does the work at once, or adds it to the graph that the stream is capturing.
template <class Work> cudaError_t enqueue(cudaStream_t stream, const Work &work) {
  return captureOf(stream) ? (record(captureOf(stream), work), cudaSuccess) : work();
}

void renewDefaultStream();

} // namespace systole::emulator
