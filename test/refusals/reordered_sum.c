// RUN: %{refused}
float energy(const float *u, int n) {
  float sum = 0;
#pragma systole fp(strict) cells(4)
  for (int i = 0; i < n; i++)
    // CHECK:      reordered_sum.c:[[@LINE+5]]:{{[0-9]+}}: error: 'sum' is a floating-point sum
    // CHECK:      reordered_sum.c:[[@LINE-3]]:1: note: allow that with the clause fp(reassociate)
    // CHECK-NEXT: fp(strict)
    // CHECK-NEXT: ^ ~~~~~~~~~~{{$}}
    // CHECK-NEXT: | fp(reassociate)
    sum += u[i] * u[i];
  return sum;
}
