// Hopper's product of 64 x 256 sums, which four warps start together. It reads its operands straight from shared
// memory, and runs while the warps go on. It exists only in code that is compiled for sm_90a.
#pragma once

#include <systole/product/fragments.cuh>

namespace systole {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr bool kHasWarpgroups = true;

/// Where the product finds the part of a tile that starts at this depth.
template <class Tile> __device__ __forceinline__ uint64_t describeTile(const unsigned char *tile, int depth) {
  constexpr unsigned kPanelBytes = Tile::kDepth * 128, kEightLinesBytes = 1024, kPermutedLines = 1;
  const auto start = static_cast<unsigned>(__cvta_generic_to_shared(tile)) >> 4 & 0x3fff;
  return uint64_t{kEightLinesBytes >> 4 | kPermutedLines << 30} << 32 |
         (start + (Tile::offsetOf(0, depth) >> 4 | kPanelBytes >> 4 << 16));
}

#define SYSTOLE_SUMS_4(kind, i) kind(sums[i][0]), kind(sums[i][1]), kind(sums[i][2]), kind(sums[i][3])
#define SYSTOLE_SUMS_16(kind, i)                                                                                       \
  SYSTOLE_SUMS_4(kind, i), SYSTOLE_SUMS_4(kind, i + 1), SYSTOLE_SUMS_4(kind, i + 2), SYSTOLE_SUMS_4(kind, i + 3)
#define SYSTOLE_SUMS_64(kind, i)                                                                                       \
  SYSTOLE_SUMS_16(kind, i), SYSTOLE_SUMS_16(kind, i + 4), SYSTOLE_SUMS_16(kind, i + 8), SYSTOLE_SUMS_16(kind, i + 12)
#define SYSTOLE_WGMMA(form, kind, options)                                                                             \
  asm volatile("wgmma.mma_async.sync.aligned." form " "                                                                \
               "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "                               \
               "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "                      \
               "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "                      \
               "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, "                      \
               "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, "                      \
               "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, "                      \
               "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, "          \
               "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127}"       \
               ", %128, %129, 1" options ";"                                                                           \
               : SYSTOLE_SUMS_64(kind, 0), SYSTOLE_SUMS_64(kind, 16)                                                   \
               : "l"(left), "l"(right), "n"(Left::kAlongDepth ? 0 : 1), "n"(Right::kAlongDepth ? 0 : 1))

template <class Left, class Right, class Sum>
__device__ __forceinline__ void startProduct(Sum (&sums)[32][4], uint64_t left, uint64_t right) {
  using L = typename Left::Element;
  using R = typename Right::Element;
  if constexpr (std::is_same_v<L, __half>)
    SYSTOLE_WGMMA("m64n256k16.f32.f16.f16", "+f", ", 1, 1, %130, %131");
  else if constexpr (std::is_same_v<L, __nv_bfloat16>)
    SYSTOLE_WGMMA("m64n256k16.f32.bf16.bf16", "+f", ", 1, 1, %130, %131");
  else if constexpr (std::is_signed_v<L> && std::is_signed_v<R>)
    SYSTOLE_WGMMA("m64n256k32.s32.s8.s8", "+r", "");
  else if constexpr (std::is_signed_v<L>)
    SYSTOLE_WGMMA("m64n256k32.s32.s8.u8", "+r", "");
  else if constexpr (std::is_signed_v<R>)
    SYSTOLE_WGMMA("m64n256k32.s32.u8.s8", "+r", "");
  else
    SYSTOLE_WGMMA("m64n256k32.s32.u8.u8", "+r", "");
}

/// Starts the products for one step's tiles, and waits for those of the step before. `left` is the group's part.
template <class Left, class Right, class Sum>
__device__ __forceinline__ void multiplyInWarpgroup(Sum (&sums)[32][4], const unsigned char *left,
                                                    const unsigned char *right) {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
  for (int depth = 0; depth < Left::kDepth; depth += Left::kDepth / 4)
    startProduct<Left, Right>(sums, describeTile<Left>(left, depth), describeTile<Right>(right, depth));
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

/// Waits for all products. The compiler learns from the operands that the sums must not be read sooner.
template <class Sum> __device__ __forceinline__ void awaitWarpgroup(Sum (&sums)[32][4]) {
  if constexpr (std::is_same_v<Sum, float>)
    asm volatile("wgmma.wait_group.sync.aligned 0;" : SYSTOLE_SUMS_64("+f", 0), SYSTOLE_SUMS_64("+f", 16)::"memory");
  else
    asm volatile("wgmma.wait_group.sync.aligned 0;" : SYSTOLE_SUMS_64("+r", 0), SYSTOLE_SUMS_64("+r", 16)::"memory");
}

#undef SYSTOLE_WGMMA
#undef SYSTOLE_SUMS_64
#undef SYSTOLE_SUMS_16
#undef SYSTOLE_SUMS_4
#else
constexpr bool kHasWarpgroups = false;
#endif

/// Whether the product can take these operands, as they lie. It does not round floats to tf32, but cuts them off.
template <class Left, class Right>
constexpr bool kSuitsWarpgroups = sizeof(typename Left::Element) == 2 ||
                                  (sizeof(typename Left::Element) == 1 && Left::kAlongDepth && Right::kAlongDepth);

} // namespace systole
