// A warp's tensor-core instructions, in one form for every type.
//
// A word is 32 bits of elements, or one double. A product takes 16 x 8 words on the left and 8 x 8 on the right, whose
// rows both run along the depth, and adds to 16 x 8 sums. With g = lane / 4 and t = lane % 4, a lane holds
//
//   left    (row, word)     (g, t)   (g + 8, t)    (g, t + 4)    (g + 8, t + 4)
//   right   (column, word)  (g, t)   (g, t + 4)
//   sums    (row, column)   (g, 2t)  (g, 2t + 1)   (g + 8, 2t)   (g + 8, 2t + 1)
#pragma once

#include <systole/device/common/tiling.cuh>

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <type_traits>

#ifdef SYSTOLE_EMULATOR
#include <emulator/fragments.h>
#endif

namespace systole {

template <class T> using Word = std::conditional_t<sizeof(T) == 8, double, uint32_t>;
template <class T> constexpr int kPerWord = sizeof(Word<T>) / sizeof(T);

void checkArchitecture(const char *file, int line, cudaError_t status, int ptxVersion);

/// An error, unless the kernel was compiled for a GPU that has these instructions.
template <class Kernel> SYSTOLE_OWN_COPY void requireTensorCores(const char *file, int line, Kernel *kernel) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, reinterpret_cast<const void *>(kernel));
  checkArchitecture(file, line, status, attributes.ptxVersion);
}

/// Lanes 8m to 8m + 7 each name a 16-byte row of matrix m in shared memory. Every lane gets word (g, t) of each matrix
/// or, with Transposed, of its transpose in 16-bit elements.
template <bool Transposed, int Count>
__device__ __forceinline__ void loadMatrices([[maybe_unused]] uint32_t (&words)[Count],
                                             [[maybe_unused]] const unsigned char *row) {
  static_assert(Count == 4 || (Count == 2 && !Transposed));
#ifdef SYSTOLE_EMULATOR
  emulator::loadMatrices(words, Count, row, Transposed);
#elif defined(__CUDA_ARCH__)
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(row));
  if constexpr (Count == 2)
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(words[0]), "=r"(words[1])
                 : "r"(address));
  else if constexpr (Transposed)
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address));
  else
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address));
#endif
}

/// The nearest tf32 to a float's bits. The product itself would cut them off, and so bias the sum.
__device__ __forceinline__ uint32_t roundToTf32(uint32_t bits) {
#if __CUDA_ARCH__ >= 800
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(__uint_as_float(bits)));
  return bits;
#else
  return (bits & 0x7fffffff) > 0x7f800000 ? 0x7fffe000 : (bits + 0x1000) & ~0x1fffU;
#endif
}

#define SYSTOLE_MMA(form, sum, word)                                                                                   \
  asm("mma.sync.aligned." form " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                      \
      : "+" sum(sums[0]), "+" sum(sums[1]), "+" sum(sums[2]), "+" sum(sums[3])                                         \
      : word(left[0]), word(left[1]), word(left[2]), word(left[3]), word(right0), word(right1))

/// Adds the product of fragments of Ls and Rs to `sums`. A float stands for a tf32.
template <class L, class R, class Sum>
__device__ __forceinline__ void multiplyFragments([[maybe_unused]] Sum (&sums)[4],
                                                  [[maybe_unused]] const Word<L> (&left)[4],
                                                  [[maybe_unused]] Word<R> right0, [[maybe_unused]] Word<R> right1) {
#ifdef SYSTOLE_EMULATOR
  emulator::multiplyFragments<L, R>(sums, left, right0, right1);
#elif __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<L, double>) {
#if __CUDA_ARCH__ >= 900
    SYSTOLE_MMA("m16n8k8.row.col.f64.f64.f64.f64", "d", "d");
#else
#pragma unroll
    for (int i = 0; i < 4; ++i)
      asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
          : "+d"(sums[i % 2 * 2]), "+d"(sums[i % 2 * 2 + 1])
          : "d"(left[i]), "d"(i < 2 ? right0 : right1));
#endif
  } else if constexpr (std::is_same_v<L, float>) {
    SYSTOLE_MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "f", "r");
  } else if constexpr (std::is_same_v<L, __half>) {
    SYSTOLE_MMA("m16n8k16.row.col.f32.f16.f16.f32", "f", "r");
  } else if constexpr (std::is_same_v<L, __nv_bfloat16>) {
    SYSTOLE_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "f", "r");
  } else if constexpr (std::is_signed_v<L> && std::is_signed_v<R>) {
    SYSTOLE_MMA("m16n8k32.row.col.s32.s8.s8.s32", "r", "r");
  } else if constexpr (std::is_signed_v<L>) {
    SYSTOLE_MMA("m16n8k32.row.col.s32.s8.u8.s32", "r", "r");
  } else if constexpr (std::is_signed_v<R>) {
    SYSTOLE_MMA("m16n8k32.row.col.s32.u8.s8.s32", "r", "r");
  } else {
    SYSTOLE_MMA("m16n8k32.row.col.s32.u8.u8.s32", "r", "r");
  }
#endif
}

#undef SYSTOLE_MMA

} // namespace systole
