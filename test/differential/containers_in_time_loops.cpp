// Time loops that allocate, copy, swap or return their fields. Each is one region, which copies its arrays once.
// max-copies: 170
// max-fallbacks: 2
#include "testing.h"

#include <algorithm>
#include <array>
#include <complex>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

using Row = std::vector<float>;
using Table = std::vector<Row>;

struct Field {
  Field(int rows, int columns) : rows(rows), columns(columns), cells(static_cast<size_t>(rows) * columns) {}
  float &operator()(int y, int x) { return cells[y * columns + x]; }
  float operator()(int y, int x) const { return cells[y * columns + x]; }

  int rows, columns;
  Row cells;
};

void sweep(const Field &from, Field &to) {
  for (int y = 1; y < from.rows - 1; ++y)
    for (int x = 1; x < from.columns - 1; ++x)
      to(y, x) = 0.25F * (from(y - 1, x) + from(y + 1, x) + from(y, x - 1) + from(y, x + 1));
}

Field stepped(const Field &u) {
  Field next(u.rows, u.columns);
  sweep(u, next);
  return next;
}

void swapsObjects(Field &u, Field &v, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    sweep(u, v);
    std::swap(u, v);
  }
}

void assignsObjects(Field &u, Field &v, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    sweep(u, v);
    u = v;
  }
}

void keepsACopy(Field &u, Field & /*v*/, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    const Field old = u;
    sweep(old, u);
  }
}

// Both results are alive at once.
void returnsByValue(Field &u, Field & /*v*/, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t)
    u = stepped(stepped(u));
}

void swapsWithItsOwn(Field &u, Field & /*v*/, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    Row next;
    next.resize(u.cells.size(), 3);
    for (size_t i = 1; i + 1 < next.size(); ++i)
      next[i] = u.cells[i - 1] - u.cells[i + 1];
    u.cells.swap(next);
  }
}

void allocates(Field &u, Field & /*v*/, int steps) {
  const int n = u.rows * u.columns;
  float *cells = u.cells.data();
#pragma systole
  for (int t = 0; t < steps; ++t) {
    auto *old = new float[n];
    auto *flux = static_cast<float *>(std::calloc(n + 1, sizeof(float)));
    if (flux == nullptr)
      std::abort();
    std::memcpy(old, cells, n * sizeof(float));
    for (int i = 1; i < n; ++i)
      flux[i] = old[i] - old[i - 1];
    for (int i = 0; i < n; ++i)
      cells[i] += 0.25F * (flux[i + 1] - flux[i]);
    std::free(flux);
    delete[] old;
  }
}

void copiesTables(Table &u, Table &v, int steps) {
  const int n = static_cast<int>(u.size());
#pragma systole
  for (int t = 0; t < steps; ++t) {
    const Table old = u;
    Table change(n, Row(n + 2, 1));
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x)
        change[y][x] = old[y - 1][x] - old[y][x + 1];
    for (int y = 1; y < n; ++y)
      for (int x = 1; x < n; ++x)
        v[y][x] = old[y][x] + 0.5F * change[y][x];
    u = v;
  }
}

void copiesARange(Field &u, Field & /*v*/, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    const Row old(u.cells.begin() + 1, u.cells.end());
    for (int x = 1; x < u.rows * u.columns - 2; ++x)
      u.cells[x] = 0.5F * (old[x - 1] + old[x + 1]);
  }
}

struct Cell {
  float depth = 2, flow = 0.5F;
};

void makesCells(Field &u, Field & /*v*/, int steps) {
  const int n = u.rows * u.columns;
#pragma systole
  for (int t = 0; t < steps; ++t) {
    std::vector<Cell> cells(n);
    std::vector<std::complex<float>> waves(n);
    for (int x = 1; x < n; ++x) {
      cells[x].depth += u.cells[x];
      waves[x] += u.cells[x - 1];
    }
    for (int x = 0; x < n - 1; ++x)
      u.cells[x] = cells[x].flow * cells[x + 1].depth - cells[x].depth / 4 + waves[x].real() / 8 + waves[x].imag();
  }
}

void takesTurns(Field &u, Field &v, int steps) {
  Field both[2] = {u, v};
#pragma systole
  for (int t = 0; t < steps; ++t) {
    sweep(both[t % 2], both[(t + 1) % 2]);
    std::fflush(stdout);
  }
  u = both[0];
  v = both[1];
}

using Board = std::array<std::array<float, 300>, 12>;

void copiesBoards(Board &u, Board &v, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < 11; ++y)
      for (int x = 1; x < 299; ++x)
        v[y][x] = u[y - 1][x] - u[y][x + 1];
    u = v;
  }
}

void randomise(float *cells, size_t count) {
  std::generate_n(cells, count, [] { return static_cast<float>(next_random() % 64); });
}

void show(const Row &cells) { print_digest("cells", cells.data(), cells.size() * sizeof(float)); }

} // namespace

int main() {
  for (const auto run : {swapsObjects, assignsObjects, keepsACopy, returnsByValue, swapsWithItsOwn, allocates,
                         copiesARange, makesCells, takesTurns})
    for (const int steps : {1, 21}) {
      Field u(19, 70), v(19, 70);
      randomise(u.cells.data(), u.cells.size());
      randomise(v.cells.data(), v.cells.size());
      run(u, v, steps);
      show(u.cells);
      show(v.cells);
    }
  for (Field v : {Field(20, 9), Field(12, 15)}) { // The first differs in its size, and the second only in its shape.
    Field u(10, v.rows == 20 ? 9 : 18);
    v.cells.reserve(400);
    randomise(u.cells.data(), u.cells.size());
    assignsObjects(u, v, 2);
    show(u.cells);
  }

  Table u(14, Row(14)), v = u;
  for (Row &row : u)
    randomise(row.data(), row.size());
  copiesTables(u, v, 5);
  std::ranges::for_each(u, show);

  static Board first, second;
  randomise(first[3].data(), first[3].size());
  copiesBoards(first, second, 5);
  print_digest("board", &first, sizeof first);
}
