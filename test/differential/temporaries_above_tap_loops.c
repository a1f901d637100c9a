// As in C89, the temporaries of nested tap loops are declared above the nest. No cell passes them to the next.
// mapping: systolic
// mapping: parallel
#include "testing.h"

static void flipped(const float *in, float *out, int w, int h, const float *weights, int rows, int columns) {
  int x, y, m, n, mm, nn, row, column;
#pragma systole
  for (y = 0; y < h; ++y)
    for (x = 0; x < w; ++x)
      for (m = 0; m < rows; ++m) {
        mm = rows - 1 - m;
        for (n = 0; n < columns; ++n) {
          nn = columns - 1 - n;
          row = y + (rows / 2 - mm);
          column = x + (columns / 2 - nn);
          if (row >= 0 && row < h && column >= 0 && column < w)
            out[y * w + x] += in[row * w + column] * weights[mm * columns + nn];
        }
      }
}

static void set_under_a_test(const float *in, float *out, int w, int h, int r) {
  int x, y, i, j, row, column;
  float value, best;
#pragma systole
  for (y = 0; y < h; ++y)
    for (x = 0; x < w; ++x) {
      best = -2;
      for (j = -r; j <= r; ++j) {
        row = y + j;
        if (row < 0 || row >= h)
          continue;
        for (i = -r; i <= r; ++i) {
          column = x + i;
          if (column < 0 || column >= w)
            continue;
          value = in[row * w + column];
          if (value > best)
            best = value;
        }
      }
      out[y * w + x] = best;
    }
}

static int last_row = -7, last_column = -9;
static float last_value = 3;

// Globals keep what the last tap gave them, or what they had if there was none.
static void globals(const float *in, float *out, int w, int h, int rows, int columns) {
#pragma systole
  for (int y = 0; y < h - rows; ++y)
    for (int x = 0; x < w - columns; ++x) {
      float sum = 0;
      for (int j = 0; j < rows; ++j)
        for (int i = 0; i < columns; ++i) {
          last_row = y + j;
          last_column = x + i;
          last_value = in[last_row * w + last_column];
          sum += last_value;
        }
      out[y * w + x] = sum;
    }
  printf("%d %d %a\n", last_row, last_column, last_value);
}

static float last_sum = 5;

// It is left with the last cell's sum, rounded as that cell's was, and is no reduction.
static void global_sum(const float *in, float *out, int w, int h, int rows, int columns) {
#pragma systole
  for (int y = 0; y < h - rows; ++y)
    for (int x = 0; x < w - columns; ++x) {
      last_sum = 0;
      for (int j = 0; j < rows; ++j)
        for (int i = 0; i < columns; ++i)
          last_sum += in[(y + j) * w + x + i];
      out[y * w + x] = last_sum;
    }
  printf("%a\n", last_sum);
}

int main(void) {
  float *weights = random_floats(25);
  const int windows[][2] = {{0, 3}, {3, 0}, {3, 3}, {5, 2}};
  for (size_t i = 0; i < COUNT(windows); i++) {
    REPORT_FILTER(flipped, random_floats, weights, windows[i][0], windows[i][1]);
    REPORT_FILTER(global_sum, random_floats, windows[i][0], windows[i][1]);
    REPORT_FILTER(globals, random_floats, windows[i][0], windows[i][1]);
  }
  REPORT_FILTER(set_under_a_test, random_floats, 2);
  free(weights);
}
