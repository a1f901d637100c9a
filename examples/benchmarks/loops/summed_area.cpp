// A summed-area table, by a running sum along each row.

void summed_area(const float *in, float *table, int w, int h) {
#pragma systole fp(reassociate)
  for (int y = 0; y < h; ++y) {
    float row = 0;
    for (int x = 0; x < w; ++x) {
      row += in[y * w + x];
      table[y * w + x] = row + (y > 0 ? table[(y - 1) * w + x] : 0);
    }
  }
}
