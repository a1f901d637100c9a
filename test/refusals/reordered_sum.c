// RUN: %{refused}
float energy(const float *u, int n) {
  float sum = 0, mass = 0;
#pragma systole fp(strict) reduction(+ : mass)
  for (int i = 0; i < n; i++) {
    mass += u[i];
    // CHECK:      reordered_sum.c:[[@LINE+5]]:{{[0-9]+}}: error: 'sum' is a floating-point sum
    // CHECK:      reordered_sum.c:[[@LINE-4]]:1: note: allow that with the clause reduction(+: sum)
    // CHECK-NEXT: fp(strict) reduction(+ : mass)
    // CHECK-NEXT: ^
    // CHECK-NEXT: reduction(+: sum)
    sum += u[i] * u[i];
  }
  return sum / mass;
}
