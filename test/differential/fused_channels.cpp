// Pipelines read and write interleaved pixels where they lie.
// mapping: systolic
// max-fallbacks: 10
#include "testing.h"

#include <algorithm>
#include <vector>

static uint8_t *randomRgb(size_t n) { return random_bytes(3 * n); }

// Only `rows` becomes planes, and those are never stored.
void blur(const uint8_t *in, float *rows, uint8_t *out, int w, int h) {
  const float k[5] = {0.1F, 0.2F, 0.5F, 0.3F, -0.05F};
#pragma systole scratch(rows) // fused
  {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        for (int c = 0; c < 3; ++c) {
          float s = 0;
          for (int i = -2; i <= 2; ++i)
            s += k[i + 2] * static_cast<float>(in[(y * w + std::clamp(x + i, 0, w - 1)) * 3 + c]);
          rows[(y * w + x) * 3 + c] = s;
        }
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        for (int c = 0; c < 3; ++c) {
          float s = 0;
          for (int i = -2; i <= 2; ++i)
            s += k[i + 2] * rows[(std::clamp(y + i, 0, h - 1) * w + x) * 3 + c];
          out[(y * w + x) * 3 + c] = static_cast<uint8_t>(std::clamp(s, 0.F, 255.F));
        }
  }
}

// A copy of one channel, two neighbours in others, and a border that must stay. It suits pairs.
void edges(const uint8_t *in, uint8_t *grey, uint8_t *out, int w, int h) {
#pragma systole scratch(grey) // fused
  {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        grey[y * w + x] = in[3 * (y * w + x)];
    for (int y = 1; y < h - 1; ++y)
      for (int x = 2; x < w - 1; ++x) {
        const int i = y * w + x;
        out[3 * i] = grey[i - 2];
        out[3 * i + 1] = std::max(grey[i + w], in[3 * (i + 1) + 2]);
        out[3 * i + 2] = (grey[i - w + 1] + in[3 * (i - 1) + 1]) / 2;
      }
  }
}

struct Flow {
  float u, v;
};

// Structs, with the columns as the outer loop, and an intermediate that is kept.
void curl(const Flow *in, float *spin, Flow *out, int w, int h) {
#pragma systole // fused
  {
    for (int x = 1; x < w - 1; ++x)
      for (int y = 1; y < h - 1; ++y)
        spin[y * w + x] = in[y * w + x + 1].v - in[y * w + x - 1].v - in[(y + 1) * w + x].u + in[(y - 1) * w + x].u;
    for (int x = 2; x < w - 2; ++x)
      for (int y = 2; y < h - 2; ++y)
        out[y * w + x] = {spin[(y + 1) * w + x] - spin[(y - 1) * w + x], spin[y * w + x - 1]};
  }
}

// The alpha must survive, and the blue is stored only here and there.
void tint(const uint8_t *in, int *sum, uint8_t *out, int w, int h) {
#pragma systole scratch(sum) // fused
  {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        sum[y * w + x] = in[4 * (y * w + x) + 1] + in[4 * (y * w + x) + 3];
    for (int y = 0; y < h - 1; ++y)
      for (int x = 0; x < w - 1; ++x) {
        uint8_t *pixel = out + 4 * (y * w + x);
        pixel[0] = sum[y * w + x + 1] / 2;
        pixel[1] = sum[(y + 1) * w + x] / 4;
        if (sum[y * w + x] > 300)
          pixel[2] = 0;
      }
  }
}

// The result is cropped, and its pitch counts bytes.
void falseColour(const uint8_t *in, int *mid, uint8_t *out, int w, int h, int pitch) {
#pragma systole scratch(mid) // fused
  {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        mid[y * w + x] = in[y * w + x] * 3;
    for (int y = 1; y < h; ++y)
      for (int x = 2; x < w; ++x) {
        uint8_t *pixel = out + (y - 1) * pitch + 3 * (x - 2);
        pixel[0] = mid[y * w + x - 2], pixel[1] = mid[(y - 1) * w + x], pixel[2] = 255;
      }
  }
}

// Stereo samples, of which the output has fewer.
void widen(const float *in, float *side, float *out, int n) {
#pragma systole scratch(side) // fused
  {
    for (int i = 0; i < n; ++i)
      side[i] = in[2 * i] - in[2 * i + 1];
    for (int i = 0; i < n - 6; ++i) {
      out[2 * i] = side[i] + side[i + 6];
      out[2 * i + 1] = side[i + 3] - in[2 * i + 5];
    }
  }
}

int main() {
  FOR_SIZES(w, h) {
    const int n = w * h;
    for (const int shift : {0, 1}) { // Rows then start at odd addresses.
      uint8_t *in = randomRgb(n + shift), *blurred = randomRgb(n + shift), *sharp = randomRgb(n + shift);
      std::vector<float> rows(3 * n);
      std::vector<uint8_t> grey(n);
      blur(in + 3 * shift, rows.data(), blurred + 3 * shift, w, h);
      edges(in + 3 * shift, grey.data(), sharp + 3 * shift, w, h);
      free(in), REPORT(blurred, 3 * (n + shift)), REPORT(sharp, 3 * (n + shift));
    }

    float *flow = random_floats(2 * n), *spin = random_floats(n), *turned = random_floats(2 * n);
    curl(reinterpret_cast<Flow *>(flow), spin, reinterpret_cast<Flow *>(turned), w, h);
    REPORT(turned, 2 * n);
    float *wide = random_floats(2 * n);
    print_digest("spin", spin, n * sizeof *spin);
    widen(flow, spin, wide, n);
    free(flow), free(spin), REPORT(wide, 2 * n);

    uint8_t *rgba = random_bytes(4 * n), *tinted = random_bytes(4 * n);
    std::vector<int> sum(n);
    tint(rgba, sum.data(), tinted, w, h);
    print_digest("tinted", tinted, 4 * n);
    for (const int pitch : {4 * w, 3 * w - 5, w}) // The last makes rows overlap.
      if (pitch > 0) {
        falseColour(rgba, sum.data(), tinted, w, h, pitch);
        print_digest("coloured", tinted, 4 * n);
      }
    free(rgba), free(tinted);
  }
}
