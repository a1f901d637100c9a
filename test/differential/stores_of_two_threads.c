// Nothing is stored to a member that the loop skips: it may be another thread's.
// sanitize: memcheck
#include "testing.h"

#include <pthread.h>

typedef struct {
  float x, y;
  uint8_t tag;
} Point;

static void *move_x(void *points) {
  Point *p = points;
  for (int t = 0; t < 10; ++t) {
#pragma systole
    for (int i = 0; i < 20000; ++i)
      p[i].x += 1, p[i].tag = (uint8_t)i;
  }
  return NULL;
}

static void move_y(Point *p, int n) {
#pragma systole layout(soa)
  for (int i = 0; i < n; ++i)
    if (i * i % 3)
      p[i].y += 1;
}

int main(void) {
  Point *points = calloc(20000, sizeof *points);
  pthread_t other;
  pthread_create(&other, NULL, move_x, points);
  for (int t = 0; t < 10; ++t)
    move_y(points, 20000);
  pthread_join(other, NULL);
  REPORT(points, 20000);
}
