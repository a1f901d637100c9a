#include "valley.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory) {
    fprintf(stderr, "flood: out of memory\n");
    exit(1);
  }
  return memory;
}

static float **make_grid(int side) {
  float **rows = (float **)allocate(side, sizeof *rows);
  for (int y = 0; y < side; ++y)
    rows[y] = allocate(side, sizeof **rows);
  return rows;
}

static void free_grid(float **rows, int side) {
  for (int y = 0; y < side; ++y)
    free(rows[y]);
  free((void *)rows);
}

Valley make_valley(int side) {
  const Valley valley = {side, make_grid(side), make_grid(side), make_grid(side)};
  for (int y = 0; y < side; ++y)
    for (int x = 0; x < side; ++x) {
      const double across = (double)x / side, along = (double)y / side;
      valley.ground[y][x] =
          (float)(fabs(across - 0.5 - 0.2 * sin(9 * along)) + 0.05 * sin(25 * across) * cos(17 * along));
    }
  return valley;
}

void free_valley(Valley *valley) {
  free_grid(valley->ground, valley->side);
  free_grid(valley->water, valley->side);
  free_grid(valley->next, valley->side);
}
