// Data and pitches reached through structs, with a leading component index and diagonal taps.
// mapping: systolic
#include "testing.h"

typedef struct {
  double *cells;
  int planes, rows, cols;
} Field;
#define AT(f, c, i, j, k) (f)->cells[(((c) * (f)->planes + (i)) * (f)->rows + (j)) * (f)->cols + (k)]

void apply(const Field *coef, const Field *p, Field *q) {
#pragma systole
  for (int i = 1; i < p->planes - 1; i++)
    for (int j = 1; j < p->rows - 1; j++)
      for (int k = 1; k < p->cols - 1; k++)
        AT(q, 0, i, j, k) = AT(coef, 0, i, j, k) * (AT(p, 0, i + 1, j, k) + AT(p, 0, i - 1, j, k)) +
                            AT(coef, 1, i, j, k) * (AT(p, 0, i, j + 1, k + 1) - AT(p, 0, i - 1, j - 1, k - 1));
}

int main(void) {
  FOR_SIZES(w, h) {
    Field coef = {random_doubles(2 * 6 * (h + 1) * w), 6, h + 1, w};
    Field p = {random_doubles(6 * h * w), 6, h, w}, q = {random_doubles(6 * h * (w + 3)), 6, h, w + 3};
    apply(&coef, &p, &q);
    free(coef.cells), free(p.cells), REPORT(q.cells, 6 * h * (w + 3));
  }
}
