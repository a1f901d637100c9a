// RUN: %{refused}
int printf(const char *format, ...);

// The rows must not become a loop of launches.
void edges(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++) {
    float *row = out + y * w;
    for (int x = 1; x < w; x++)
      row[x] = in[y * w + x] - in[y * w + x - 1];
    // CHECK: output_per_row.c:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}printf
    printf("%d\n", y);
  }
}
