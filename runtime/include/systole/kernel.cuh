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
#include <systole/device/common/arithmetic.cuh>
#include <systole/device/common/bins.cuh>
#include <systole/device/common/division.cuh>
#include <systole/device/common/inspector.cuh>
#include <systole/device/common/parts.cuh>
#include <systole/device/common/reduction.cuh>
#include <systole/device/common/scatter.cuh>
#include <systole/device/common/shared.cuh>
#include <systole/device/common/table.cuh>
#include <systole/device/common/threads.cuh>
#include <systole/device/common/tiling.cuh>
#include <systole/device/recurrence/lines.cuh>
#include <systole/device/recurrence/scan.cuh>
#include <systole/device/stencil/border.cuh>
#include <systole/device/stencil/bytes.cuh>
#include <systole/device/stencil/held.cuh>
#include <systole/device/stencil/overlapping.cuh>
#include <systole/device/stencil/queue.cuh>
#include <systole/device/stencil/reader.cuh>
#include <systole/device/stencil/rim.cuh>
#include <systole/device/stencil/seam.cuh>
#include <systole/device/stencil/stationary_tile.cuh>
#include <systole/device/stencil/step_totals.cuh>
#include <systole/device/stencil/tile_writer.cuh>
#include <systole/device/stencil/writer.cuh>
#include <systole/plans.h>
#include <systole/rows.h>
#include <systole/steps.h>
#include <systole/version.h>

// Identical files give identical launchers, which may meet in one program.
#define SYSTOLE_LAUNCHER extern "C" __attribute__((weak))
