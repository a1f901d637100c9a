// The nest uses a pointer, and the host's statement another name for the same cells.
#include "testing.h"

static float rows[8][8];
static struct {
  int tag;
  float cells[64];
} record, records[2];

static void of_a_row(void) {
  float *a = rows[0];
#pragma systole
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < 8; i++)
      a[i] += 1;
    printf("%g\n", rows[0][4]);
    rows[0][4] *= 2;
  }
}

static void assigned_later(void) {
  float planes[2][8][8] = {0}, (*a)[8] = NULL;
  a = planes[1];
#pragma systole
  for (int t = 0; t < 3; t++) {
    for (int y = 0; y < 8; y++)
      for (int x = 0; x < 8; x++)
        a[y][x] += 1;
    printf("%g\n", planes[1][2][4]);
  }
}

static void of_members(void) {
  float *a = record.cells, *b = records[1].cells, *c = *rows;
#pragma systole
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < 8; i++)
      a[i] += 1, b[i] += 2, c[i] += 3;
    printf("%g %g %g\n", record.cells[5], records[1].cells[5], rows[0][5]);
  }
}

static void aligned_by_hand(void) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): this spelling is what is tested
  float *block = calloc(80, sizeof *block), *a = (float *)(((uintptr_t)block + 63) & ~(uintptr_t)63);
#pragma systole
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < 64; i++)
      a[i] += 1;
    printf("%g\n", block[40]);
  }
  free(block);
}

static void kept_as_a_number(void) {
  const uintptr_t address = (uintptr_t)record.cells;
  float *a = (float *)address; // NOLINT(performance-no-int-to-ptr): likewise
#pragma systole
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < 64; i++)
      a[i] += 1;
    printf("%g\n", record.cells[40]);
  }
}

int main(void) {
  of_a_row();
  assigned_later();
  of_members();
  aligned_by_hand();
  kept_as_a_number();
}
