// RUN: %{refused}
void smooth(float **rows, float *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h; y++)
    for (int x = 0; x < w; x++)
      // CHECK: jagged_array.c:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}rows
      out[y * w + x] = rows[y - 1][x] + rows[y][x];
}
