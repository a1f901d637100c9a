// Each mapping on a grid of more than 2^31 cells and 4 GiB, and on very thin ones, against the host's own loops. The
// arrays are the host's, so the copies are as large. It needs 32 GB there, and 18 GB on the device.
// mapping: systolic
// mapping: parallel
// mapping: scan
// mapping: wavefront
// mapping: contraction
// mapping: tensor
// option: --steps=2
// sanitize: no
// alone: yes
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <vector>

using Cell = std::uint16_t;

struct Filter {
  static long run(Cell *a, Cell *b, long w, long h) {
    for (long y = 0; y < h; ++y)
      for (long x = 0; x < w; ++x)
        b[y * w + x] = a[std::max(y - 1, 0L) * w + x] + 3 * a[y * w + std::min(x + 1, w - 1)];
    return 0;
  }
};

struct Triangle {
  static long run(Cell *a, Cell *b, long w, long h) {
    for (long y = 0; y < h; ++y)
      for (long x = 0; x <= y && x < w; ++x)
        b[y * w + x] = a[y * w + x] + y;
    return 0;
  }
};

struct Volume {
  static long run(Cell *a, Cell *b, long w, long h) {
    const long rows = std::min(h / 2, 200L);
    for (long z = 1; z < h / rows; ++z)
      for (long y = 1; y < rows; ++y)
        for (long x = 1; x < w; ++x)
          b[(z * rows + y) * w + x] = a[((z - 1) * rows + y) * w + x] + 3 * a[(z * rows + y - 1) * w + x - 1];
    return 0;
  }
};

struct Pipeline {
  static long run(Cell *a, Cell *b, long w, long h) {
    for (long y = 0; y < h; ++y)
      for (long x = 0; x < w; ++x)
        b[y * w + x] = 5 * a[y * w + x] + 1;
    for (long y = 0; y < h; ++y)
      for (long x = 0; x < w; ++x)
        a[y * w + x] ^= b[y * w + x] >> 3;
    return 0;
  }
};

struct Steps {
  static long run(Cell *a, Cell *b, long w, long h) {
    for (int t = 0; t < 3; ++t) {
      for (long y = 1; y < h - 1; ++y)
        for (long x = 1; x < w - 1; ++x)
          b[y * w + x] = a[(y - 1) * w + x] + a[y * w + x + 1] + 3 * a[(y + 1) * w + x - 1];
      std::swap(a, b);
    }
    return 0;
  }
};

struct Reduction {
  static long run(Cell *a, Cell *, long w, long h) {
    long sum = 0, most = 0, place = 0;
    for (long i = 0; i < w * h; ++i) {
      sum += a[i];
      if (a[i] >= most)
        most = a[i], place = i;
    }
    return sum ^ place;
  }
};

struct Scan {
  static long run(Cell *a, Cell *b, long w, long h) {
    unsigned total = 0;
    for (long i = 0; i < w * h; ++i)
      b[i] = total += a[i];
    return total;
  }
};

struct SummedArea {
  static long run(Cell *a, Cell *b, long w, long h) {
    for (long y = 1; y < h; ++y) {
      unsigned row = 0;
      for (long x = 0; x < w; ++x)
        b[y * w + x] = (row += a[y * w + x]) + b[(y - 1) * w + x];
    }
    return 0;
  }
};

struct Lines {
  static long run(Cell *a, Cell *b, long w, long h) {
    for (long y = 0; y < h; ++y)
      for (long x = 1; x < w; ++x)
        b[y * w + x] = a[y * w + x] + b[y * w + x - 1] / 2;
    return 0;
  }
};

struct Wavefront {
  static long run(Cell *a, Cell *, long w, long h) {
    for (long y = 1; y < h; ++y)
      for (long x = 1; x < w; ++x)
        a[y * w + x] += a[(y - 1) * w + x] / 2 + a[y * w + x - 1] / 3;
    return 0;
  }
};

static std::vector<Cell> noise(long count) {
  std::vector<Cell> cells(count);
  for (long i = 0; i < count; ++i)
    cells[i] = i * 0x9e3779b97f4a7c15U >> 48;
  return cells;
}

static std::vector<Cell> a, b, hostA, hostB; // kept, since fresh pages would take most of the time

template <class Loops> void check(const char *name, const std::vector<Cell> &start, long w, long h) {
  a = b = hostA = hostB = start;
  long result = 0;
#pragma systole
  result = Loops::run(a.data(), b.data(), w, h);
  const bool agrees = result == Loops::run(hostA.data(), hostB.data(), w, h) && a == hostA && b == hostB;
  std::printf("%ld x %ld, %s: %s\n", w, h, name, agrees ? "agrees" : "differs");
}

static int dot(const std::int8_t *left, const std::int8_t *right, long y, long x, long terms) {
  int sum = 0;
  for (long k = 0; k < terms; ++k)
    sum += left[y * terms + k] * right[x * terms + k];
  return sum;
}

/// The host would take too long over every cell, so it checks the last and one in 101.
static void checkProducts(long w, long h, long terms) {
  const std::vector<Cell> bits = noise(std::max(w, h) * terms);
  const std::vector<std::int8_t> left(bits.begin(), bits.end()), right(bits.rbegin(), bits.rend());
  std::vector<int> product(w * h);
  const auto report = [&](const char *name) {
    long wrong = 0;
    for (long i = w * h - 1; i >= 0; product[i] = 0, i -= 101)
      wrong += product[i] != dot(left.data(), right.data(), i / w, i % w, terms);
    std::printf("%ld x %ld, %s: %s\n", w, h, name, wrong == 0 ? "agrees" : "differs");
  };
#pragma systole
  for (long y = 0; y < h; ++y)
    for (long x = 0; x < w; ++x)
      product[y * w + x] = dot(left.data(), right.data(), y, x, terms);
  report("contraction");
#pragma systole tensor
  for (long y = 0; y < h; ++y)
    for (long x = 0; x < w; ++x)
      product[y * w + x] = dot(left.data(), right.data(), y, x, terms);
  report("tensor cores");
}

int main() {
  const long shapes[][2] = {{5'000'000, 4}, {4, 5'000'000}, {46'401, 46'402}};
  for (const auto &[w, h] : shapes) {
    checkProducts(w, h, 32);
    const std::vector<Cell> start = noise(w * h);
    check<Filter>("filter", start, w, h);
    check<Triangle>("triangle", start, w, h);
    check<Volume>("volume", start, w, h);
    check<Pipeline>("pipeline", start, w, h);
    check<Steps>("time steps", start, w, h);
    check<Reduction>("reduction", start, w, h);
    check<Scan>("scan", start, w, h);
    check<SummedArea>("summed area", start, w, h);
    check<Lines>("line recurrence", start, w, h);
    check<Wavefront>("wavefront", start, w, h);
  }
}
