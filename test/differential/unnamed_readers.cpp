// Results that nothing names after the region, and that the program still reads.
#include "testing.h"

#include <span>
#include <utility>
#include <vector>

static float cells[100];

static void swapWithALocalVector(std::vector<float> &u, int steps) {
  std::vector<float> next = u;
  const int n = static_cast<int>(u.size());
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < n - 1; ++i)
      next[i] = 0.5F * (u[i - 1] + u[i + 1]);
    std::swap(u, next);
  }
}

static void destructor() {
  struct Statistics {
    long clipped = 0;
    ~Statistics() { printf("%ld clipped\n", clipped); }
  };
  struct {
    Statistics inner[2];
  } outer;
#pragma systole
  for (int i = 0; i < 100; ++i)
    outer.inner[1].clipped += cells[99 - i] > 0.5F;
}

static void constructor() {
  static const int *latest;
  struct Registered {
    int count = 0;
    Registered() { latest = &count; }
  } registered;
  struct Aggregate {
    int count;
    int unused = (printf("%d\n", *latest), 0);
  };
#pragma systole
  for (int i = 0; i < 100; ++i)
    registered.count += cells[99 - i] > 0.25F;
  Aggregate{};
}

static void memberDefault() {
  static const float *first;
  struct Window {
    float taps[40];
    const float *start = first = taps;
  } window = {};
#pragma systole
  for (int i = 0; i < 40; ++i)
    window.taps[i] = cells[i];
  printf("%a\n", first[7]);
}

struct ViewInAnInitializer {
  std::span<const float> view;
  explicit ViewInAnInitializer(std::vector<float> values) : view(values) {
#pragma systole
    for (int i = 0; i < 100; ++i)
      cells[i] = values[i] += 1;
    printf("%a\n", view[3]);
  }
};

static void movedElements() {
  std::vector<float> original(100);
  const float *view = original.data();
  std::vector<float> taken = std::move(original);
#pragma systole
  for (int i = 0; i < 100; ++i)
    taken[i] = cells[i];
  printf("%a\n", view[9]);
}

static void pointerThatTheRegionLeaves() {
  int count = 0, other = 0;
  const int *result = &other;
#pragma systole
  {
    for (int i = 0; i < 100; ++i)
      count += cells[99 - i] > 0;
    result = &count;
  }
  printf("%d\n", *result);
}

int main() {
  for (float &cell : cells)
    cell = static_cast<float>(next_random() % 100) / 100;
  for (int steps = 0; steps < 4; ++steps) {
    std::vector<float> u(cells, cells + 100);
    swapWithALocalVector(u, steps);
    print_digest("u", u.data(), sizeof cells);
  }
  destructor(), constructor(), memberDefault(), movedElements(), pointerThatTheRegionLeaves();
  const ViewInAnInitializer report(std::vector<float>(100, 1));
}
