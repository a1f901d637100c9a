// RUN: %{refused}
void push(const float *value, const int *target, float *out, int n) {
#pragma systole
  for (int i = 1; i < n; i++)
    // CHECK: scattered_write.c:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}out
    out[target[i]] = value[i] - value[i - 1];
}
