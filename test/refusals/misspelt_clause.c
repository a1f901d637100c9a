// RUN: %{refused}
void copy(const float *in, float *out, int n) {
  // CHECK: misspelt_clause.c:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}cels
#pragma systole cels(4)
  for (int i = 0; i < n; i++)
    out[i] = in[i];
}
