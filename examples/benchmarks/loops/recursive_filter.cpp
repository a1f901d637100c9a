// A second-order recursive filter along each row.

void recursive_filter(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y) {
    float last = 0, before = 0;
    for (int x = 0; x < w; ++x) {
      const float value = 0.6F * in[y * w + x] - 0.1F * before + 0.5F * last;
      out[y * w + x] = value;
      before = last;
      last = value;
    }
  }
}
