// The shared memory of the launch that a host thread is running.
#pragma once

#include <cuda_runtime.h>

#include <vector>

namespace systole::emulator {

/// What every GPU gives a block without being asked, and the most that a kernel may declare.
constexpr size_t kSureSharedBytes = 48 << 10;

/// What the emulated GPU gives a block that asks.
size_t mostSharedBytes();

/// What cudaFuncSetAttribute has granted a kernel.
size_t grantedSharedBytes(const void *kernel);

class SharedMemory {
public:
  SharedMemory(size_t dynamicBytes, size_t mostBytes);
  SharedMemory(const SharedMemory &) = delete;
  SharedMemory &operator=(const SharedMemory &) = delete;
  ~SharedMemory();

  void count(const void *variable, size_t bytes);

private:
  size_t staticBytes_ = 0, dynamicBytes_, mostBytes_;
  std::vector<const void *> variables_;
};

} // namespace systole::emulator
