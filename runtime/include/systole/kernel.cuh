// Everything that a generated .cu file uses.
#pragma once

// First, since it must come before the emulator's headers.
#include <systole/registration.h>

// Older GPUs lack the fences through which blocks pass results on. nvcc 12 compiles for one unless told otherwise.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "Systole's kernels need sm_70 or newer: name the GPU with -arch, --cuda-arch or CMAKE_CUDA_ARCHITECTURES"
#endif

#include <systole/beside.h>
#include <systole/call.h>
#include <systole/device/arithmetic.cuh>
#include <systole/device/border.cuh>
#include <systole/device/field.cuh>
#include <systole/device/held.cuh>
#include <systole/device/lines.cuh>
#include <systole/device/overlapping.cuh>
#include <systole/device/queue.cuh>
#include <systole/device/reader.cuh>
#include <systole/device/scan.cuh>
#include <systole/device/seam.cuh>
#include <systole/device/shared.cuh>
#include <systole/device/survey.cuh>
#include <systole/device/table.cuh>
#include <systole/device/threads.cuh>
#include <systole/device/tiling.cuh>
#include <systole/device/totals.cuh>
#include <systole/device/writer.cuh>
#include <systole/version.h>

// Identical files give identical launchers, which may meet in one program.
#define SYSTOLE_LAUNCHER extern "C" __attribute__((weak))
