// Rows that a lane keeps in registers from one step to the next. rows[n] is n steps old.
#pragma once

#include <systole/device/common/arithmetic.cuh>

namespace systole {

template <class T> __device__ __forceinline__ void copyRow(T &to, const T &from) { to = from; }

template <class T, int N> __device__ __forceinline__ void copyRow(T (&to)[N], const T (&from)[N]) {
#pragma unroll
  for (int i = 0; i < N; ++i)
    copyRow(to[i], from[i]);
}

/// Moves each row from `Newest` on one place back.
template <int Newest = 0, class Row, int N> __device__ __forceinline__ void advanceRows(Row (&rows)[N]) {
#pragma unroll
  for (int age = N - 1; age > Newest; --age)
    copyRow(rows[age], rows[age - 1]);
}

} // namespace systole
