// Split loops in C++: streams, containers, members, templates, an indirect read and an exception.
// max-copies: 46
#include <iomanip>
#include <iostream>
#include <stdexcept>
#include <vector>

#include "testing.h"

template <class T> struct Solver {
  std::vector<T> now, next, history;
  std::vector<int> order;
  int steps = 0;

  explicit Solver(int n) : now(n), next(n), order(n) {
    for (int i = 0; i < n; ++i)
      now[i] = T(next_random() % 100), order[i] = static_cast<int>(next_random() % n);
  }

  void run(int n) {
#pragma systole
    for (;;) {
      for (int i = 0; i < n; ++i)
        next[i] = now[order[i]] / 4 + now[i] / 2;
      T first = next[0];
      std::cout << std::setw(3) << ++steps << ": " << first << std::endl;
      history.push_back(first);
      now.swap(next);
      if (steps == 3) {
        std::vector<T> copy(n);
        for (int i = 0; i < n; ++i)
          copy[i] = now[n - 1 - i];
        now[1] = copy[n - 1];
      }
      if (steps > 4 && now[n / 2] < 5)
        throw std::runtime_error("small");
    }
  }
};

template <class T> void report() {
  Solver<T> solver(201);
  try {
    solver.run(201);
  } catch (const std::runtime_error &) {
    print_digest("now", solver.now.data(), 201 * sizeof(T));
    print_digest("next", solver.next.data(), 201 * sizeof(T));
    print_digest("history", solver.history.data(), solver.history.size() * sizeof(T));
  }
}

int main() { report<float>(), report<int>(); }
