// RUN: %{refused}
void pick(float **rows, const int *which, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      // CHECK: unbounded_row.c:[[@LINE+1]]:{{[0-9]+}}: error: nothing bounds this subscript of 'rows'
      out[y * w + x] = rows[which[y]][x];
}
