// RUN: %{refused}
void dither(const float *in, float *out, int w, int h) {
  float residue = 0;
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      // CHECK: carried_scalar.c:{{[0-9]+:[0-9]+}}: error: {{.*}}residue
      const float wanted = in[y * w + x] + residue;
      out[y * w + x] = wanted > 0.5f ? 1 : 0;
      residue = wanted - out[y * w + x];
    }
}
