// The emulated GPU: CUDA's limits, on a device so small that tests fill it.
#pragma once

#include <cstddef>

namespace systole::emulator {

constexpr int kMultiprocessors = 2;
constexpr int kMaxBlocksPerMultiprocessor = 32;
constexpr int kMaxThreadsPerMultiprocessor = 2048;
constexpr int kMaxThreadsPerBlock = 1024;
constexpr unsigned kMaxBlockDepth = 64;
constexpr unsigned kMaxGridWidth = 0x7fffffff;
constexpr unsigned kMaxGridHeightOrDepth = 65535;
constexpr std::size_t kMaxParameterBytes = 32764;
constexpr int kMaxPitch = 0x7fffffff;

} // namespace systole::emulator
