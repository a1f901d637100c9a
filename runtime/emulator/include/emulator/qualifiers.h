// CUDA's declaration qualifiers, most of which mean nothing on a CPU.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

// Only a hint: forcing it would multiply the compile time of unrolled kernels under a sanitizer.
#define __forceinline__ inline

// Empty, because the standard library writes __attribute__((__noinline__)).
#define __noinline__

// A host thread runs one block at a time.
#define __shared__ thread_local
// NOLINTEND(bugprone-reserved-identifier)
