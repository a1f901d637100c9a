// Reads through neighbour tables, lookup tables and sparse rows, and at places that the data chooses.
#include "testing.h"

void neighbour_tables(const double *in, double *out, int w, int h, const int *north, const int *east) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      out[y * w + x] = in[north[y] * w + x] - in[y * w + east[x]];
}

// The table has only the 64 entries that the loop can reach.
void tone_map(const uint8_t *in, uint8_t *out, int w, int h, const uint8_t *table) {
#pragma systole
  for (int y = 1; y < h; y++)
    for (int x = 1; x < w; x++)
      out[y * w + x] = table[abs(in[y * w + x - 1] - in[(y - 1) * w + x]) / 4];
}

static const uint8_t BITS_SET[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};

void hamming(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 1; x < w; x++) {
      const int changed = in[y * w + x] ^ in[y * w + x - 1];
      out[y * w + x] = BITS_SET[changed >> 4] + BITS_SET[changed & 15];
    }
}

void warp(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w - 1; x++) {
      const float position = in[y * w + x] * (w - 2);
      const int left = (int)position;
      out[y * w + x] = in[y * w + left] + (position - left) * (in[y * w + left + 1] - in[y * w + left]);
    }
}

void sparse_product(const int *starts, const int *columns, const float *values, const float *vector, float *out,
                    int rows) {
#pragma systole
  for (int row = 0; row < rows; row++) {
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++)
      sum += values[k] * vector[columns[k]];
    out[row] = sum;
  }
}

int main(void) {
  FOR_SIZES(w, h) {
    double *in = random_doubles(w * h), *out = random_doubles(w * h);
    int *north = random_ints(h, h), *east = random_ints(w, w);
    neighbour_tables(in, out, w, h, north, east);
    free(in), free(north), free(east), REPORT(out, w * h);
  }
  uint8_t *table = random_bytes(64);
  REPORT_FILTER(tone_map, random_bytes, table);
  REPORT_FILTER(hamming, random_bytes);
  REPORT_FILTER(warp, random_floats);

  const int rows = 300;
  int *starts = random_ints(rows + 1, 6);
  for (int row = 0; row < rows; row++)
    starts[row + 1] += starts[row];
  int *columns = random_ints(starts[rows], rows);
  float *values = random_floats(starts[rows]), *vector = random_floats(rows), *product = random_floats(rows);
  sparse_product(starts, columns, values, vector, product, rows);
  free(table), free(starts), free(columns), free(values), free(vector), REPORT(product, rows);
}
