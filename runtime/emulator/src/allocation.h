#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace systole::emulator {

/// A NaN in every floating-point type.
constexpr int kPoison = 0xff;

struct Allocation {
  enum Origin : std::uint8_t {
    Heap,
    Registered, // the program's own memory
    Reserved,   // by a capture: until its graph runs, the host cannot read it, and CUDA does not report it
    Mapped      // the same, afterwards
  };
  size_t bytes;
  cudaMemoryType type;
  Origin origin;
};

/// The rest of the allocation from this byte on. Memory that CUDA does not know has no end.
Allocation locate(const void *pointer);

} // namespace systole::emulator
