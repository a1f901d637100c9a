// A function without nests moves the arrays only when its own test passes, and leaves the other steps free to merge.
// max-copies: 40
#include "testing.h"

enum { kSide = 40, kSteps = 100 };

typedef struct {
  int side, *wanted;
  float *u, *v;
} Grid;
#define U(y, x) g->u[(y) * g->side + (x)]

static int moves;

static void dump(const Grid *g) { print_digest("u", g->u, sizeof(float) * g->side * g->side); }

static void snapshot(const Grid *g, int t) {
  if (t % 50 != 49)
    return;
  dump(g);
}

static void stir(Grid *g, int t) {
  if (t == 30)
    printf("%a\n", g->u[g->u[45] > 0 ? 43 : 44] += 2);
}

static void output(Grid *g, int t) {
  snapshot(g, t);
  stir(g, t);
}

static int isWanted(const Grid *g) {
  for (int i = 0; i < 3; ++i)
    if (g->wanted[i])
      return 1;
  return 0;
}

static float pulse(int t) {
  if (t < 0) {
    puts("too early");
    exit(1);
  }
  return (float)t;
}

// It changes the address that its caller reads.
static float moving(int t) {
  if (t % 2 != 0)
    print_digest("moves", &moves, sizeof moves);
  return (float)++moves;
}

static void sweep(Grid *g) {
  for (int y = 1; y < g->side - 1; ++y)
    for (int x = 1; x < g->side - 1; ++x)
      g->v[y * g->side + x] = 0.25F * (U(y - 1, x) + U(y + 1, x) + U(y, x - 1) + U(y, x + 1));
  for (int y = 1; y < g->side - 1; ++y)
    for (int x = 1; x < g->side - 1; ++x)
      U(y, x) = g->v[y * g->side + x];
}

static void run(Grid *g) {
#pragma systole
  for (int t = 0; t < kSteps; ++t) {
    sweep(g);
    output(g, t);
  }
#pragma systole
  for (int t = 0; t < 4; ++t) {
    if (isWanted(g))
      sweep(g);
    U(g->side / 2, 5) += pulse(t);
    g->wanted[1] = t != 1;
  }
#pragma systole
  for (int t = 0; t < 2; ++t) {
    sweep(g);
    const float read = (moving(t), U(moves, 2));
    printf("%a\n", read);
  }
}

int main(void) {
  static float u[kSide * kSide], v[kSide * kSide];
  int wanted[3] = {0, 1, 0};
  for (int i = 0; i < kSide * kSide; ++i)
    u[i] = (float)(next_random() % 256 + 1);
  Grid grid = {kSide, wanted, u, v};
  run(&grid);
  dump(&grid);
  output(&grid, 49);
}
