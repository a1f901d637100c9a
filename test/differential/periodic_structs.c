// An array of structs on a torus, wrapped by % and by a ternary, and written under a mask.
// mapping: systolic
#include "testing.h"

typedef struct {
  float flow[5];
} Site;
typedef struct {
  int nx, ny;
  float rate;
} Params;

void stream(Params p, const Site *now, Site *next, const uint8_t *wall) {
#pragma systole
  for (int y = 0; y < p.ny; y++)
    for (int x = 0; x < p.nx; x++) {
      int east = (x + 1) % p.nx, west = (x + p.nx - 1) % p.nx;
      int up = y == p.ny - 1 ? 0 : y + 1, down = y == 0 ? p.ny - 1 : y - 1;
      float f[5] = {now[y * p.nx + x].flow[0], now[y * p.nx + west].flow[1], now[down * p.nx + x].flow[2],
                    now[y * p.nx + east].flow[3], now[up * p.nx + x].flow[4]};
      float mean = (f[0] + f[1] + f[2] + f[3] + f[4]) / 5;
      if (wall[y * p.nx + x] > 40)
        for (int k = 0; k < 5; k++)
          next[y * p.nx + x].flow[k] = f[k] + p.rate * (mean - f[k]);
    }
}

int main(void) {
  FOR_SIZES(w, h) {
    Site *now = (Site *)random_floats(5 * w * h), *next = (Site *)random_floats(5 * w * h);
    uint8_t *wall = random_bytes(w * h);
    stream((Params){w, h, 1.7f}, now, next, wall);
    free(now), free(wall), REPORT(next, w * h);
  }
}
