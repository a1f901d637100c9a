// format-1.json holds these loops' fingerprints, so their tokens must stay as they are.
void steps(float *in, float *out, int w, int h, int count) {
#pragma systole
  for (int t = 0; t < count; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        out[y * w + x] = in[(y - 1) * w + x] + in[y * w + x - 1] + in[y * w + x + 1] + in[(y + 1) * w + x];
    float *next = out;
    out = in, in = next;
  }
}

void stages(const float *in, float *a, float *b, float *out, int w, int h) {
#pragma systole scratch(a, b)
  {
    for (int y = 0; y < h; ++y)
      for (int x = 1; x < w; ++x)
        a[y * w + x] = in[y * w + x] - in[y * w + x - 1];
    for (int y = 1; y < h; ++y)
      for (int x = 1; x < w; ++x)
        b[y * w + x] = a[y * w + x] * a[(y - 1) * w + x];
    for (int y = 1; y < h; ++y)
      for (int x = 2; x < w; ++x)
        out[y * w + x] = b[y * w + x] + b[y * w + x - 1];
  }
}
