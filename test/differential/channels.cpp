// Interleaved channels as a struct of bytes, as a stride whose alpha must survive, and as a struct of mixed types.
// mapping: systolic
// mapping: parallel
#include "testing.h"

struct Rgb {
  uint8_t r, g, b;
};

static Rgb *randomRgb(size_t n) { return reinterpret_cast<Rgb *>(random_bytes(3 * n)); }

void wholePixels(const Rgb *in, Rgb *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const Rgb above = in[(y - 1) * w + x];
      const Rgb &left = in[y * w + x - 1], &right = in[y * w + x + 1];
      out[y * w + x] = Rgb{uint8_t((left.r + right.r) / 2), above.b, uint8_t(above.g ^ left.b)};
    }
}

void keepAlpha(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x)
      for (int c = 0; c < 3; ++c) {
        int sum = 4;
        for (int j = -1; j <= 1; ++j)
          for (int i = -1; i <= 1; ++i)
            sum += in[4 * ((y + j) * w + x + i) + c];
        out[4 * (y * w + x) + c] = sum / 9;
      }
}

struct Cell {
  double depth;
  float u;
  int32_t kind;
};

static Cell *randomCells(size_t n) {
  auto *cells = static_cast<Cell *>(malloc(n * sizeof(Cell)));
  for (size_t i = 0; i < n; ++i)
    cells[i] = {next_random() / 1e7, next_random() / 1e6f, int32_t(next_random() % 3)};
  return cells;
}

// In place: the field that is written is not the one read from the neighbours.
void accelerate(Cell *cells, int w, int h) {
#pragma systole
  for (int y = 0; y < h - 1; ++y)
    for (int x = 0; x < w - 1; ++x)
      cells[y * w + x].u -= cells[y * w + x].kind * (cells[y * w + x + 1].depth - cells[(y + 1) * w + x].depth);
}

int main() {
  REPORT_FILTER(wholePixels, randomRgb);
  FOR_SIZES(w, h) {
    uint8_t *in = random_bytes(4 * w * h), *out = random_bytes(4 * w * h);
    keepAlpha(in, out, w, h);
    free(in), REPORT(out, 4 * w * h);
    Cell *cells = randomCells(w * h);
    accelerate(cells, w, h);
    REPORT(cells, w * h);
  }
}
