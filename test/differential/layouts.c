// Each layout gives the source's results, and leaves alone what the loops do: other members, padding and borders.
#include "testing.h"

typedef struct {
  float heat;
  uint8_t wall;
  double mass;
  int16_t unused, age;
} Cell;

static Cell *random_cells(size_t n) {
  Cell *cells = (Cell *)random_bytes(n * sizeof(Cell));
  for (size_t i = 0; i < n; ++i)
    cells[i].heat = (float)(next_random() % 97), cells[i].mass = next_random() % 89, cells[i].wall %= 4;
  return cells;
}

static void step(const Cell *a, Cell *b, int w, int h, int pitch) {
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const int i = y * pitch + x;
      b[i].heat = 0.25F * (a[i - pitch].heat + a[i - 1].heat + a[i + 1].heat + a[i + pitch].heat);
      b[i].mass = a[i].wall ? a[i - 1].mass : 0.5 * (a[i + 1].mass + a[i - pitch].heat);
      b[i].age = (int16_t)(a[i - 1].age / 2 + 1);
    }
}

// An even depth ends in the buffer that it reads, so the blocks need a second copy.
void in_blocks(Cell *a, Cell *b, int w, int h, int pitch, int steps) {
#pragma systole layout(blocks) steps(2)
  for (int t = 0; t < steps; ++t) {
    step(a, b, w, h, pitch);
    Cell *c = a;
    a = b, b = c;
  }
}

// The masked store keeps the other cells' values, and the sum runs over a plane.
int masked(Cell *cells, int n) {
  int sum = 0;
#pragma systole layout(soa)
  for (int i = 0; i < n; ++i) {
    if (cells[i].heat > 50)
      cells[i].mass = cells[i].wall;
    sum += cells[i].age;
  }
  return sum;
}

void padded(const float *in, float *out, int w, int h, int pitch) {
#pragma systole layout(padded)
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x)
      out[y * pitch + x] = in[(y - 1) * pitch + x] + in[y * pitch + x - 1] - in[(y + 1) * pitch + x];
}

void transposed(const float *in, const float *gain, float *out, int w, int h, int d) {
#pragma systole layout(transposed : gain) layout(padded : out)
  for (int z = 0; z < d; ++z)
    for (int y = 0; y < h; ++y)
      for (int x = 1; x < w; ++x)
        out[(z * h + y) * w + x] =
            in[(z * h + y) * w + x] * gain[(x * h + y) * d + z] - gain[((x - 1) * h + y) * d + z];
}

typedef struct {
  float dx, dy;
} Slope;

// The intermediate's planes stay in registers.
void sharpness(const float *in, Slope *slope, float *out, int w, int h) {
#pragma systole scratch(slope)
  {
    for (int y = 0; y < h - 1; ++y)
      for (int x = 0; x < w - 1; ++x)
        slope[y * w + x] = (Slope){in[y * w + x + 1] - in[y * w + x], in[(y + 1) * w + x] - in[y * w + x]};
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        out[y * w + x] = slope[y * w + x - 1].dx * slope[(y - 1) * w + x].dy + slope[y * w + x].dx;
  }
}

int main(void) {
  for (int size = 0; size < 8; ++size) {
    const int w = SIZES[size][0], h = SIZES[size][1], pitch = w + size % 3, n = pitch * (h - 1) + w;
    for (int steps = size % 2; steps < 8; steps += 3) {
      Cell *a = random_cells(n), *b = random_cells(n);
      in_blocks(a, b, w, h, pitch, steps);
      printf("%d\n", masked(a, n));
      REPORT(a, n), REPORT(b, n);
    }
    float *in = random_floats(3 * n), *gain = random_floats(3 * w * h), *out = random_floats(3 * n);
    padded(in, out, w, h, pitch);
    // Rows that run backwards are not converted.
    padded(in + 2 * n - w, out + 2 * n - w, w, h, -pitch);
    print_digest("padded", out, 3 * n * sizeof(float));
    transposed(in, gain, out, w, h, 3);
    print_digest("transposed", out, 3 * n * sizeof(float));
    Slope *slope = (Slope *)random_floats(2 * w * h);
    sharpness(in, slope, out, w, h);
    free(in), free(gain), free(slope), REPORT(out, 3 * n);
  }
}
