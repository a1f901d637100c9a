/* A small application with one pragma. Its sweeps, its timer and its snapshots are in other files.
 *
 *   systole-cc -O2 main.c flow.c report.c valley.c -o flood -lm
 *   flood [SIDE [STEPS]]     writes flood-1.pgm to flood-4.pgm */
#include "valley.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  const long side = argc > 1 ? strtol(argv[1], NULL, 10) : 256, steps = argc > 2 ? strtol(argv[2], NULL, 10) : 400;
  if (argc > 3 || side < 3 || side > 32768 || steps < 4) {
    fprintf(stderr, "usage: flood [SIDE [STEPS]], with a side from 3 to 32768 and at least 4 steps\n");
    return 1;
  }
  Valley valley = make_valley((int)side);
  const double start = seconds();
#pragma systole
  for (int snapshot = 1; snapshot <= 4; ++snapshot) {
    for (long step = 0; step < steps / 4; ++step) {
      rain(&valley, 0.0002F);
      flow(&valley, 0.2F);
    }
    char path[32];
    snprintf(path, sizeof path, "flood-%d.pgm", snapshot);
    save_snapshot(&valley, path);
    printf("%s after %.2f s\n", path, seconds() - start);
  }
  free_valley(&valley);
}
