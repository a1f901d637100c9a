// Harris's corner response as separate nests: Sobel gradients, their products, then sums over 3 x 3 cells.

void harris(const float *in, float *out, float *gx, float *gy, float *xx, float *xy, float *yy, int w, int h) {
#pragma systole scratch(gx, gy, xx, xy, yy)
  {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const int i = y * w + x;
        gx[i] = (in[i - w + 1] - in[i - w - 1]) + 2 * (in[i + 1] - in[i - 1]) + (in[i + w + 1] - in[i + w - 1]);
        gy[i] = (in[i + w - 1] - in[i - w - 1]) + 2 * (in[i + w] - in[i - w]) + (in[i + w + 1] - in[i - w + 1]);
      }
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const int i = y * w + x;
        xx[i] = gx[i] * gx[i];
        xy[i] = gx[i] * gy[i];
        yy[i] = gy[i] * gy[i];
      }
    for (int y = 2; y < h - 2; ++y)
      for (int x = 2; x < w - 2; ++x) {
        float a = 0, b = 0, c = 0;
        for (int dy = -1; dy <= 1; ++dy)
          for (int dx = -1; dx <= 1; ++dx) {
            a += xx[(y + dy) * w + x + dx];
            b += xy[(y + dy) * w + x + dx];
            c += yy[(y + dy) * w + x + dx];
          }
        out[y * w + x] = a * c - b * b - 0.04F * (a + c) * (a + c);
      }
  }
}
