// CUDA's structs change between major versions. So kernels refer to a symbol that only a runtime for theirs defines.
#pragma once

#include <cuda_runtime.h>

#if !defined CUDART_VERSION
#define SYSTOLE_RUNTIME_FOR_TOOLKIT systole_runtime_for_the_emulator
#elif CUDART_VERSION < 12000
#error "Systole needs CUDA 12.0 or newer"
#elif CUDART_VERSION < 13000
#define SYSTOLE_RUNTIME_FOR_TOOLKIT systole_runtime_for_cuda_12
#elif CUDART_VERSION < 14000
#define SYSTOLE_RUNTIME_FOR_TOOLKIT systole_runtime_for_cuda_13
#else
#define SYSTOLE_RUNTIME_FOR_TOOLKIT systole_runtime_for_cuda_14_or_newer
#endif

extern "C" const char SYSTOLE_RUNTIME_FOR_TOOLKIT;
[[gnu::used]] static const char *const kSystoleRuntime = &SYSTOLE_RUNTIME_FOR_TOOLKIT;
