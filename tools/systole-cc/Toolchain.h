// The programs, headers and libraries that a build uses.
#pragma once

#include "CommandLine.h"

namespace systole::cc {

struct Toolchain {
  std::string translator, cc, cxx;
  std::string nvcc, cudaRoot; // empty with --emulate
  Words includeFlags;         // for the runtime's headers and <cuda_runtime.h>
  Words libraries;
};

/// Finds Systole's own parts relative to `executable`, and CUDA's relative to nvcc. Throws if one is missing.
Toolchain findToolchain(const std::string &executable, bool emulate);

/// Tells nvcc which GPU to compile for.
Words architectureFlags(const Toolchain &tools, const CommandLine &line);

} // namespace systole::cc
