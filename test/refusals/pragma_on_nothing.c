// RUN: %{refused}
void clear(float *out, int n) {
  for (int i = 0; i < n; i++)
    out[i] = 0;
  // CHECK: pragma_on_nothing.c:[[@LINE+1]]:{{[0-9]+}}: error:
#pragma systole
}
