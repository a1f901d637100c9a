// What a call costs beside its kernels, by the host's clock, against the least that CUDA itself would take.
#pragma once

#include "benchmark.h"
#include "device.h"

/// For the peer "launch", calls on device pointers, queued back to back. For "memcpy", one call on pageable copies of
/// `in` and `out`, with the result left in `out`.
double callSeconds(const std::string &peer, const std::function<void(const void *, void *)> &call, const void *in,
                   void *out, size_t bytes);

/// The same for a launch of an empty kernel, or for one cudaMemcpy each way.
double bareSeconds(const std::string &peer, void *buffer, size_t bytes);

inline bool timesCalls(const Benchmark &benchmark) {
  return benchmark.peers == std::vector<std::string>{"launch"} || benchmark.peers == std::vector<std::string>{"memcpy"};
}
