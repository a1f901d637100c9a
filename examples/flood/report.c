#include "valley.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

double seconds(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void save_snapshot(const Valley *valley, const char *path) {
  FILE *file = fopen(path, "wb");
  if (!file) {
    perror(path);
    exit(1);
  }
  fprintf(file, "P5 %d %d 255\n", valley->side, valley->side);
  for (int y = 0; y < valley->side; ++y)
    for (int x = 0; x < valley->side; ++x)
      fputc((int)(255 * expf(-10 * valley->water[y][x])), file);
  if (fclose(file) != 0) {
    perror(path);
    exit(1);
  }
}
