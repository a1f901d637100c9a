// Stands in for CUDA's header of this name, so that a .cu file compiles as C++ and runs on the CPU.
#pragma once

#define SYSTOLE_EMULATOR 1

#include "cuda_runtime_api.h"
#include "emulator/qualifiers.h"

#ifdef __cplusplus
#include "emulator/launch.h"
#include "emulator/overloads.h"

namespace systole {
namespace emulator {
/// Stands in for the driver's cuCtxGetId.
unsigned long long contextId();

struct AddressRange {
  size_t start, bytes;
};
/// And for cuPointerGetAttributes: the allocation that holds this byte, or zeros.
AddressRange rangeAround(const void *pointer);
} // namespace emulator
} // namespace systole

// CUDA shows device functions only to .cu files. Other files define this, and keep names such as min for themselves.
#ifndef SYSTOLE_HOST_ONLY
#include "emulator/atomics.h"
#include "emulator/intrinsics.h"
#include "emulator/shared_memory.h"
#include "emulator/threads.h"
#endif
#endif
