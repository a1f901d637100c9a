// A volume's steps merge on each GPU that they are planned for, within its shared memory.
// RUN: g++ -ffp-contract=off -I%{support} %s -o %t.original && %t.original > %t.expected
// DEFINE: %{gpu} =
// DEFINE: %{emulated} =
// DEFINE: %{try} = systole-cc --emulate --fp=strict -O1 --gpu=%{gpu} -I%{support} %s -o %t && \
// DEFINE:   env SYSTOLE_TRACE=1 SYSTOLE_EMULATED_GPU=%{emulated} %t 2> %t.trace | diff - %t.expected && \
// DEFINE:   grep 'launch systolic.*fused' %t.trace && \
// DEFINE:   env SYSTOLE_PLAN=2 SYSTOLE_EMULATED_GPU=%{emulated} %t | diff - %t.expected && \
// DEFINE:   env SYSTOLE_PLAN=3 SYSTOLE_EMULATED_GPU=%{emulated} %t | diff - %t.expected
// REDEFINE: %{gpu} = t4
// REDEFINE: %{emulated} = sm_75
// RUN: %{try}
// REDEFINE: %{gpu} = a100
// REDEFINE: %{emulated} = sm_80
// RUN: %{try}
// REDEFINE: %{gpu} = rtx4090
// REDEFINE: %{emulated} = sm_89
// RUN: %{try}
// REDEFINE: %{gpu} = sm_90a,sm_120
// REDEFINE: %{emulated} = sm_120
// RUN: %{try}

// RUN: systole --explain --gpu=sm_87 %s -- -I%{support} | FileCheck %s --check-prefix=NEAREST
// NEAREST: on an RTX 3090, as predicted
// RUN: not systole --gpu=gtx1080 %s -- 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not systole --gpu=sm_61 %s -- 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not systole --gpu=sm_ %s -- 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: --gpu knows no '{{.*}}'; it takes v100, t4, {{.*}}, or sm_70 and newer

// Where f64 is slow, a halo costs more, and passes are shallower.
// RUN: systole --explain --gpu=h100 %s -- -I%{support} -DREAL=double | grep '^  steps    3'
// RUN: systole --explain --gpu=rtx4090 %s -- -I%{support} -DREAL=double | grep '^  steps    2'
#include <utility>

#include "testing.h"

#ifndef REAL
#define REAL float
#endif

template <class T> void diffuse(T *u, T *v, int nx, int ny, int nz, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int z = 1; z < nz - 1; ++z)
      for (int y = 1; y < ny - 1; ++y)
        for (int x = 1; x < nx - 1; ++x) {
          const int i = (z * ny + y) * nx + x;
          v[i] = T(0.1) * u[i - nx * ny] + T(0.2) * u[i - nx] + T(0.15) * u[i - 1] + T(0.05) * u[i] +
                 T(0.25) * u[i + 1] + T(0.125) * u[i + nx] + T(0.0625) * u[i + nx * ny];
        }
    std::swap(u, v);
  }
}

int main() {
  constexpr int nx = 40, ny = 20, nz = 12, cells = nx * ny * nz;
  REAL *u = (REAL *)malloc(cells * sizeof *u), *v = (REAL *)malloc(cells * sizeof *v);
  for (int i = 0; i < cells; ++i)
    u[i] = v[i] = REAL(next_random() % 100);
  diffuse(u, v, nx, ny, nz, 9);
  REPORT(u, cells), REPORT(v, cells);
}
