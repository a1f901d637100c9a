// Memory that is used after its owner has changed, or after its step, is allocated by the host as the source has it.
#include "testing.h"

#include <cstdlib>
#include <vector>

namespace {

void usesTheOldBuffer(std::vector<int> &u, int n) {
#pragma systole
  for (int t = 0; t < 3; ++t) {
    std::vector<int> next(n);
    const int *old = u.data();
    for (int i = 1; i < n; ++i)
      next[i] = old[i - 1] + 1;
    u.swap(next);
    for (int i = 0; i < n; ++i)
      u[i] += old[i];
  }
}

void usesTheNewBuffer(std::vector<int> &u, int n) {
#pragma systole
  for (int t = 0; t < 3; ++t) {
    std::vector<int> next(n);
    int *fresh = next.data();
    for (int i = 1; i < n; ++i)
      fresh[i] = u[i - 1] + 1;
    u = std::move(next);
    for (int i = 0; i < n; ++i)
      fresh[i] *= 2;
  }
}

void keepsTheLastStep(std::vector<int> &u, int n) {
#pragma systole
  {
    int *last = static_cast<int *>(std::calloc(n, sizeof(int)));
    for (int t = 0; t < 3; ++t) {
      int *now = static_cast<int *>(std::calloc(n, sizeof(int)));
      for (int i = 1; i < n; ++i)
        now[i] = last[i - 1] + u[i];
      std::free(last);
      last = now;
    }
    for (int i = 0; i < n; ++i)
      u[i] = last[i];
    std::free(last);
  }
}

void printsItsOwn(std::vector<int> &u, int n) {
#pragma systole
  for (int t = 0; t < 3; ++t) {
    int *frame = static_cast<int *>(std::calloc(n, sizeof(int)));
    for (int i = 1; i < n; ++i)
      frame[i] = u[i - 1] + t;
    printf("%d\n", frame[t]);
    std::free(frame);
  }
}

} // namespace

int main() {
  for (const auto run : {usesTheOldBuffer, usesTheNewBuffer, keepsTheLastStep, printsItsOwn}) {
    std::vector<int> u(200);
    for (int &cell : u)
      cell = static_cast<int>(next_random() % 64);
    run(u, 200);
    print_digest("u", u.data(), u.size() * sizeof(int));
  }
}
