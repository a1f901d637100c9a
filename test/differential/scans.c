// Inclusive and exclusive, along each axis, and with restarts.
#include "testing.h"

static void totals(const uint8_t *count, long *offset, uint8_t *peak, int n) {
  long total = 5, before = 0;
  uint8_t most = 0;
#pragma systole
  for (int i = 0; i < n; i++) {
    offset[i] = before = total;
    total += count[i];
    if (count[i] > most)
      most = count[i];
    peak[i] = most;
  }
  printf("%ld %ld %d\n", total, before, most);
}

static void in_place_backwards(int *a, int n) {
#pragma systole
  for (int i = n - 2; i >= 0; i--)
    a[i] += a[i + 1];
}

static void runs(const uint8_t *key, int *length, int *latest, int n) {
  int run = 0, at = -1;
#pragma systole
  for (int i = 0; i < n; i++) {
    run = key[i] < 3 ? 0 : run + 1;
    if (key[i] == 200)
      at = i;
    length[i] = run, latest[i] = at;
  }
}

/// A total of what is scanned, and a store that is not always made.
static int longest_run(const uint8_t *key, int *a, int n) {
  int run = 2, longest = 0;
#pragma systole
  for (int i = 1; i < n; i++) {
    run = key[i] > 40 ? run + 1 : 0;
    if (run > longest)
      longest = run;
    if (key[i] > 9)
      a[i] ^= a[i - 1];
  }
  return longest;
}

static void from_one_to_another(const int *in, int *out, int n) {
  int sum = 0;
#pragma systole
  for (int i = 0; i < n; i++)
    out[i] = sum += in[i] % 3;
}

static void for_each_plane(const int *a, int *sums, int nz, int ny, int nx) {
#pragma systole
  for (int z = 0; z < nz; z++) {
    int sum = 0;
    for (int y = 0; y < ny; y++)
      for (int x = 0; x < nx; x++)
        sum += a[(z * ny + y) * nx + x] % 9;
    sums[z] = sum;
  }
}

static void through_the_grid(const uint8_t *in, unsigned *out, int w, int h) {
  unsigned seen = 0;
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = w - 1; x > 0; x--)
      out[y * w + x] = seen += in[y * w + x] > 99;
}

static void along_each_axis(int nz, int ny, int nx, int a[nz][ny][nx]) {
#pragma systole
  {
    for (int z = 0; z < nz; z++)
      for (int y = 0; y < ny; y++)
        for (int x = 1; x < nx; x++)
          a[z][y][x] += a[z][y][x - 1];
    for (int z = 0; z < nz; z++)
      for (int y = 1; y < ny; y++)
        for (int x = 0; x < nx; x++)
          a[z][y][x] ^= a[z][y - 1][x];
  }
}

int main(void) {
  for (int n = 1; n < 90000; n = 17 * n + 1) {
    uint8_t *count = random_bytes(n), *peak = random_bytes(n);
    long *offset = (long *)random_bytes(n * sizeof(long));
    int *a = random_ints(n, 100), *length = random_ints(n, 9), *latest = random_ints(n, 9);
    totals(count, offset, peak, n), in_place_backwards(a, n), runs(count, length, latest, n);
    printf("%d\n", longest_run(count, a, n));
    from_one_to_another(latest, latest, n);
    free(count), REPORT(offset, n), REPORT(peak, n), REPORT(a, n), REPORT(length, n), REPORT(latest, n);
  }
  FOR_SIZES(w, h) {
    uint8_t *in = random_bytes(w * h);
    int *out = random_ints(w * h, 9), *volume = random_ints(2 * w * h, 100);
    through_the_grid(in, (unsigned *)out, w, h), along_each_axis(2, h, w, (int (*)[h][w])volume);
    int sums[2];
    for_each_plane(volume, sums, 2, h, w);
    printf("%d %d\n", sums[0], sums[1]);
    free(in), REPORT(out, w * h), REPORT(volume, 2 * w * h);
  }
}
