// The programs, headers and libraries that a build uses.
#pragma once

#include "CommandLine.h"

namespace systole::cc {

struct Toolchain {
  std::string translator, cc, cxx;
  Words nvcc; // with its host compiler; this and the rest of CUDA's are empty with --emulate
  std::string cudaRoot, cudaPrograms, cudaLibraries, cudaMajor;
  Words includeFlags; // for the runtime's headers and <cuda_runtime.h>
  Words libraries;
};

/// PREFIX, for PREFIX/bin/program or a link to it.
std::string prefixOf(const std::string &program);

/// Systole's own parts in `prefix`, and the host compilers.
Toolchain hostToolchain(const std::string &prefix, bool emulate);
/// Asks nvcc where its toolkit is. Throws unless it is on the PATH.
void addCuda(Toolchain &tools);

/// Finds Systole's own parts relative to `executable`, and CUDA's through nvcc. Throws if one is missing.
Toolchain findToolchain(const std::string &executable, bool emulate);

/// The number of this machine's architecture, such as 90, if it has a GPU.
std::optional<std::string> presentArchitecture(const Toolchain &tools);

struct Architectures {
  Words flags;      // for nvcc
  std::string gpus; // for the translator
};
Architectures architecturesFor(const Toolchain &tools, const CommandLine &line);

} // namespace systole::cc
