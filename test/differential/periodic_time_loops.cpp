// Merged steps on a ring and on a torus, with the wrap spelt in each way that programs spell it.
#include <utility>

#include "grids.h"

void ringByRemainder(float *u, float *v, float *, int n, int, int, int steps) {
#pragma systole steps(5) // fused
  for (int t = 0; t < steps; ++t) {
    for (int i = 0; i < n; ++i)
      v[i] = 0.5f * u[(i + n - 1) % n] + 0.3f * u[i] + 0.2f * u[(i + 2) % n];
    std::swap(u, v);
  }
}

void ringByGhostCells(float *u, float *v, float *, int n, int, int, int steps) {
#pragma systole steps(4) // fused
  for (int t = 0; t < steps; ++t) {
    u[0] = u[n - 2];
    u[n - 1] = u[1];
    for (int i = 1; i < n - 1; ++i)
      v[i] = 0.6f * u[i - 1] + 0.4f * u[i + 1];
    std::swap(u, v);
  }
}

// No clause, so the cost model must choose to merge, and only the largest grid has a march.
void byRemainder(float *u, float *v, float *, int w, int h, int, int steps) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        v[y * w + x] = 0.1f * u[(y + h - 1) % h * w + x] + 0.2f * u[y * w + (x + w - 1) % w] +
                       0.3f * u[y * w + (x + 1) % w] + 0.4f * u[(y + 1) % h * w + x];
    std::swap(u, v);
  }
}

static int wrap(int i, int n) { return (i % n + n) % n; }

void byTwoRemainders(float *u, float *v, float *, int w, int h, int, int steps) {
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        v[y * w + x] = 0.5f * u[wrap(y - 1, h) * w + wrap(x + 1, w)] + 0.25f * u[wrap(y + 1, h) * w + wrap(x - 2, w)];
    std::swap(u, v);
  }
}

// A size that is no power of two does not wrap, and takes the other plan.
void byMasks(float *u, float *v, float *, int w, int h, int, int steps) {
  const unsigned rows = h - 1;
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t) {
    for (unsigned y = 0; y < unsigned(h); ++y)
      for (int x = 0; x < w; ++x)
        v[y * w + x] = 0.5f * u[((y - 1) & rows) * w + x] +
                       0.25f * (u[y * w + ((x + 1) & (w - 1))] + u[y * w + ((x - 1) & (w - 1))]);
    std::swap(u, v);
  }
}

void wideStar(float *u, float *v, float *, int w, int h, int, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        float sum = 0;
        for (int k = -4; k <= 4; ++k)
          sum += u[y * w + (x + k + w) % w] - u[(y + k + h) % h * w + x];
        v[y * w + x] = 0.125f * sum;
      }
    std::swap(u, v);
  }
}

void byConditions(float *u, float *v, float *k, int w, int h, int, int steps) {
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        float sum = 0;
        for (int dy = -1; dy <= 1; ++dy)
          for (int dx = -1; dx <= 1; ++dx) {
            int j = y + dy, i = x + dx;
            if (j < 0)
              j += h;
            if (j >= h)
              j -= h;
            i = i < 0 ? w - 1 : i == w ? 0 : i;
            sum += u[j * w + i];
          }
        v[y * w + x] = 0.2f * k[y * w + x] * sum;
      }
    std::swap(u, v);
  }
}

void byNeighbourIndices(float *u, float *v, float *, int w, int h, int, int steps) {
#pragma systole steps(4) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < h; ++y) {
      const int north = y == 0 ? h - 1 : y - 1, south = y == h - 1 ? 0 : y + 1;
      const float *above = u + north * w, *here = u + y * w, *below = u + south * w;
      for (int x = 0; x < w; ++x) {
        const int west = x > 0 ? x - 1 : w - 1, east = x + 1 < w ? x + 1 : 0;
        v[y * w + x] = 0.1f * above[west] + 0.2f * here[east] + 0.3f * here[x] + 0.4f * below[x];
      }
    }
    std::swap(u, v);
  }
}

void byGhostCells(float *u, float *v, float *, int w, int h, int, int steps) {
#pragma systole steps(3) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y) {
      u[y * w] = u[y * w + w - 2];
      u[y * w + w - 1] = u[y * w + 1];
    }
    for (int x = 0; x < w; ++x) {
      u[x] = u[(h - 2) * w + x];
      u[(h - 1) * w + x] = u[w + x];
    }
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        v[y * w + x] = 0.3f * u[(y - 1) * w + x - 1] + 0.2f * u[y * w + x] + 0.5f * u[(y + 1) * w + x + 1];
    std::swap(u, v);
  }
}

// Two layers of ghost cells along x, and walls along y.
void channel(float *u, float *v, float *, int w, int h, int, int steps) {
#pragma systole steps(2) // fused
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 2; x < w - 2; ++x)
        v[y * w + x] = 0.25f * (u[y * w + x - 2] + u[y * w + x + 2] + u[(y - 1) * w + x] + u[(y + 1) * w + x + 1]);
    for (int y = 1; y < h - 1; ++y)
      for (int g = 0; g < 2; ++g) {
        v[y * w + g] = v[y * w + w - 4 + g];
        v[y * w + w - 2 + g] = v[y * w + 2 + g];
      }
    for (int x = 0; x < w; ++x) {
      v[x] = v[w + x];
      v[(h - 1) * w + x] = 0;
    }
    std::swap(u, v);
  }
}

int main() {
  reportLoops({ringByRemainder, ringByGhostCells}, {{3, 1, 1, 7}, {37, 1, 1, 1}, {128, 1, 1, 12}, {5003, 1, 1, 13}});
  reportLoops({byRemainder, byConditions, byNeighbourIndices}, {{1, 1, 1, 5}, {2, 3, 1, 4}});
  reportLoops({byTwoRemainders, byMasks}, {{1, 1, 1, 4}, {2, 4, 1, 5}, {13, 6, 1, 3}, {128, 32, 1, 8}});
  reportLoops({wideStar}, {{4, 4, 1, 5}, {150, 41, 1, 5}});
  reportLoops({byRemainder}, {{751, 730, 1, 6}}); // More than the rim takes on a GPU with 132 multiprocessors.
  reportLoops({byRemainder, byConditions, byNeighbourIndices, byGhostCells, channel},
              {{7, 4, 1, 9}, {40, 9, 1, 1}, {33, 17, 1, 6}, {301, 90, 1, 21}});
}
