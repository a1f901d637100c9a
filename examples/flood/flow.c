#include "valley.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void rain(Valley *valley, float depth) {
  for (int y = 1; y < valley->side - 1; ++y)
    for (int x = 1; x < valley->side - 1; ++x)
      valley->water[y][x] += depth;
}

/* What a cell gets from a neighbour. Neither gives more than a quarter of its water. */
static float inflow(const Valley *valley, float rate, int y, int x, int from_y, int from_x) {
  const float own = valley->water[y][x], other = valley->water[from_y][from_x];
  const float drop = valley->ground[from_y][from_x] + other - valley->ground[y][x] - own;
  return fmaxf(fminf(rate * drop, other / 4), -own / 4);
}

/* Water that reaches the border drains away. */
void flow(Valley *valley, float rate) {
  if (rate > 0.25F) {
    fprintf(stderr, "flood: a rate of %g is unstable\n", rate);
    exit(1);
  }
  for (int y = 1; y < valley->side - 1; ++y)
    for (int x = 1; x < valley->side - 1; ++x)
      valley->next[y][x] = valley->water[y][x] + inflow(valley, rate, y, x, y - 1, x) +
                           inflow(valley, rate, y, x, y + 1, x) + inflow(valley, rate, y, x, y, x - 1) +
                           inflow(valley, rate, y, x, y, x + 1);
  float **old = valley->water;
  valley->water = valley->next;
  valley->next = old;
}
