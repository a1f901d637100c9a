// Data scopes in C++: on containers and members, in templates and lambdas, for other threads, left by an exception.
// max-copies: 10
// sanitize: memcheck
#include <stdexcept>
#include <thread>
#include <vector>

#include "testing.h"

template <class T> struct Grid {
  std::vector<T> now, next;
  std::vector<int> order;

  explicit Grid(int n) : now(n), next(n), order(n) {
    for (int i = 0; i < n; ++i)
      now[i] = T(next_random() % 100), order[i] = static_cast<int>(next_random() % n);
  }

  void shuffle(int begin, int end) {
#pragma systole
    for (int i = begin; i < end; ++i)
      next[i] = now[order[i]] / 2 + now[i];
  }

  void run(int steps) {
    const int n = static_cast<int>(now.size());
    const std::vector<T> none;
#pragma systole data(now, this->next, in : order, none)
    for (int t = 0; t < 100; ++t) {
      std::thread other([=, this] {
#pragma systole data(in : order[0 : n / 2])
        shuffle(0, n / 2);
      });
      shuffle(n / 2, n);
      other.join();
      now.swap(next);
      if (t == steps)
        throw std::runtime_error("enough");
    }
  }
};

template <class T> void report() {
  Grid<T> grid(301);
  try {
    grid.run(6);
  } catch (const std::runtime_error &) {
    print_digest("now", grid.now.data(), 301 * sizeof(T));
    print_digest("next", grid.next.data(), 301 * sizeof(T));
  }
}

int main() { report<double>(), report<int>(); }
