// A camera pipe: hot pixels, bilinear demosaic of GRBG, a colour matrix and a tone curve.
#include "program.h"

void camera(const uint16_t *raw, uint16_t *d, uint16_t *rgb, const uint8_t *curve, uint8_t *out, int w, int h) {
  const int m[3][3] = {{420, -120, -44}, {-60, 380, -64}, {-8, -140, 404}};
#pragma systole scratch(d, rgb)
  {
    for (int y = 2; y < h - 2; ++y)
      for (int x = 2; x < w - 2; ++x) {
        const int i = y * w + x;
        d[i] = std::min(raw[i], std::max({raw[i - 2], raw[i + 2], raw[i - 2 * w], raw[i + 2 * w]}));
      }
    for (int y = 3; y < h - 3; ++y)
      for (int x = 3; x < w - 3; ++x) {
        const int i = y * w + x, own = d[i], lr = (d[i - 1] + d[i + 1]) / 2, ud = (d[i - w] + d[i + w]) / 2;
        const int diagonal = (d[i - w - 1] + d[i - w + 1] + d[i + w - 1] + d[i + w + 1]) / 4;
        int r, g, b;
        if (y % 2 == 0 && x % 2 == 0)
          r = lr, g = own, b = ud;
        else if (y % 2 == 0)
          r = own, g = (lr + ud) / 2, b = diagonal;
        else if (x % 2 == 0)
          r = diagonal, g = (lr + ud) / 2, b = own;
        else
          r = ud, g = own, b = lr;
        rgb[3 * i] = r, rgb[3 * i + 1] = g, rgb[3 * i + 2] = b;
      }
    for (int y = 3; y < h - 3; ++y)
      for (int x = 3; x < w - 3; ++x)
        for (int c = 0; c < 3; ++c) {
          const uint16_t *p = rgb + 3 * (y * w + x);
          out[3 * (y * w + x) + c] =
              curve[std::clamp((m[c][0] * p[0] + m[c][1] * p[1] + m[c][2] * p[2]) >> 8, 0, 1023)];
        }
  }
}

int main() {
  const int w = sized(4096, 70), h = sized(4096, 14), n = w * h;
  uint16_t *raw = field<uint16_t>(n, 0, 1024), *d = spare<uint16_t>(n), *rgb = spare<uint16_t>(3 * n);
  uint8_t *curve = pixels(1024), *out = pixels(3 * n);
  measure("camera", n, [&] { camera(raw, d, rgb, curve, out, w, h); });
}
