// RUN: %{refused}
int printf(const char *format, ...);

void edges(const float *in, float *out, int n) {
#pragma systole
  for (int x = 1; x < n - 1; x++) {
    out[x] = in[x + 1] - in[x - 1];
    // CHECK: output_per_cell.c:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}printf
    printf("%d\n", x);
  }
}
