// RUN: %{refused}
// CHECK: error: {{.*}}{{region|pragma}}
void clear(float *out, int n) {
  for (int i = 0; i < n; i++)
    out[i] = 0;
}
