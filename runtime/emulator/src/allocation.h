#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace systole::emulator {

struct Location {
  cudaMemoryType type;
  size_t bytesLeft; // to the end of the allocation; unlimited for memory that CUDA did not allocate
};

Location locate(const void *pointer);

} // namespace systole::emulator
