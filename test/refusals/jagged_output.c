// RUN: %{refused}
void copy(const float *in, float **rows, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      // CHECK: jagged_output.c:[[@LINE+1]]:{{[0-9]+}}: error: 'rows' is a jagged array
      rows[y][x] = in[y * w + x];
}
