// Tables of row pointers: in one block, scattered over the heap, as vectors, and in three dimensions.
#include "testing.h"

#include <algorithm>
#include <vector>

namespace {

enum class Rows : uint8_t { InOneBlock, Padded, Apart, Backwards };

/// Its subscripts start at `first`, as in Numerical Recipes.
template <class T> class Table {
public:
  Table(Rows kind, int h, int w, int first = 0) : w_(w), first_(first), rows_(h + first) {
    const int pitch = kind == Rows::Padded ? w + 3 : w;
    for (int y = 0; y < h; ++y) {
      if (kind == Rows::Apart || y == 0)
        blocks_.emplace_back(kind == Rows::Apart ? w + y % 3 * 40 : pitch * h);
      T *row = blocks_.back().data() + pitch * (kind == Rows::Apart ? 0 : kind == Rows::Backwards ? h - 1 - y : y);
      std::generate_n(row, w, [] { return T(next_random() % 100); });
      rows_[y + first] = row;
    }
  }
  operator T **() { return rows_.data(); }
  void report(const char *name) const {
    std::vector<T> all;
    for (size_t y = first_; y < rows_.size(); ++y)
      all.insert(all.end(), rows_[y], rows_[y] + w_);
    print_digest(name, all.data(), all.size() * sizeof(T));
  }

private:
  int w_, first_;
  std::vector<std::vector<T>> blocks_;
  std::vector<T *> rows_;
};

void waves(float **older, float **newer, uint8_t **speed, int h, int w, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        older[y][x] = newer[y][x] - older[y][x] + 0.001f * speed[y][x] * (newer[y - 1][x] + newer[y][x + 1]);
    for (int x = 0; x < w; ++x)
      older[0][x] = 1, older[h - 1][x] = 2;
    std::swap(older, newer);
  }
}

void fromOne(double **in, double **out, int h, int w) {
#pragma systole
  for (int y = 1; y <= h; ++y) {
    const double *above = in[y > 1 ? y - 1 : y], *own = in[y];
    for (double *cell = out[y]; cell != out[y] + w; ++cell)
      if (*own++ > 30)
        *cell = *above++;
      else
        ++above;
  }
}

void volume(int ***a, int ***b, int n) {
#pragma systole
  for (int z = 1; z < n; ++z)
    for (int y = 0; y < n - 1; ++y)
      for (int x = 1; x < n; ++x)
        b[z][y][x] += a[z - 1][y][x] - a[z][y + 1][x - 1];
}

using Grid = std::vector<std::vector<float>>;

void smooth(Grid &now, Grid &next, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (size_t y = 1; y + 1 < now.size(); ++y)
      for (size_t x = 1; x + 1 < now[y].size(); ++x)
        next[y][x] = 0.5f * (now[y - 1][x] + now[y][x + 1]);
    now.swap(next);
  }
}

struct Pixel {
  uint8_t r, g, b;
};

void dim(std::vector<std::vector<Pixel>> &image) {
#pragma systole
  for (auto &row : image)
    for (Pixel &pixel : row)
      pixel.g = pixel.r / 2;
}

// The host reads and writes rows between the steps, and another nest takes one of them as a plain array.
void printing(float **a, float **b, int h, int w, int steps) {
  float *middle = a[h / 2];
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        b[y][x] = 0.5f * (a[y + 1][x] + a[y][x - 1]);
    std::swap(a, b);
    if (t % 3 == 0)
      printf("%a\n", a[h / 2][w / 2]);
    if (t == 4)
      a[h / 2][w / 2] = 7;
    if (t == 6)
      printf("doubling\n");
    for (int x = 0; t >= 6 && x < w; ++x)
      middle[x] *= 2;
  }
}

void report(const Grid &grid) {
  for (const auto &row : grid)
    print_digest("row", row.data(), row.size() * sizeof(float));
}

} // namespace

int main() {
  for (const auto &[w, h] : {std::pair{1, 1}, {5, 3}, {200, 50}})
    for (const auto &[one, other] : {std::pair{Rows::InOneBlock, Rows::InOneBlock},
                                     {Rows::Padded, Rows::InOneBlock},
                                     {Rows::Apart, Rows::Backwards}}) {
      Table<float> a(one, h, w), b(other, h, w);
      Table<uint8_t> speed(other, h, w);
      waves(a, b, speed, h, w, 5);
      printing(a, b, h, w, 9);
      a.report("a"), b.report("b");
      Table<double> in(one, h, w, 1), out(other, h, w, 1);
      fromOne(in, out, h, w);
      out.report("out");
    }
  for (const Rows kind : {Rows::InOneBlock, Rows::Apart}) {
    constexpr int kSide = 9;
    Table<int> a(kind, kSide * kSide, kSide), b(Rows::Padded, kSide * kSide, kSide);
    int **planes[2][kSide];
    for (int z = 0; z < kSide; ++z)
      planes[0][z] = static_cast<int **>(a) + z * kSide, planes[1][z] = static_cast<int **>(b) + z * kSide;
    volume(planes[0], planes[1], kSide);
    b.report("volume");
  }
  Grid now(7, std::vector<float>(70)), next = now, none, nothing;
  for (auto &row : now)
    std::generate(row.begin(), row.end(), [] { return next_random() % 100; });
  smooth(now, next, 5), smooth(none, nothing, 2);
  report(now), report(next);
  std::vector<std::vector<Pixel>> image(5, std::vector<Pixel>(33, {200, 1, 2}));
  dim(image);
  print_digest("pixels", image[4].data(), 33 * sizeof(Pixel));
}
