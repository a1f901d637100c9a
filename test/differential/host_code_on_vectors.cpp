// Statements on vectors that stay on the host, beside steps that do not.
// max-copies: 130
#include "testing.h"

#include <algorithm>
#include <stdexcept>
#include <vector>

using Cells = std::vector<float>;

static Cells stepped(const Cells &u) {
  Cells next(u.size());
  for (size_t i = 1; i + 1 < u.size(); ++i)
    next[i] = 0.4F * (u[i - 1] + u[i] + u[i + 1]);
  return next;
}

static void check(const Cells &u) {
  if (u[5] > 900)
    throw std::runtime_error("diverged");
}

static void keepsAHistory(Cells &u) {
  std::vector<Cells> history;
#pragma systole
  for (int t = 0; t < 30; ++t) {
    u = stepped(u);
    if (t % 10 == 0)
      history.push_back(u);
  }
  for (const Cells &frame : history)
    print_digest("frame", frame.data(), frame.size() * sizeof frame[0]);
}

static void probes(Cells &u, Cells &v) {
  const int n = static_cast<int>(u.size());
#pragma systole
  for (int t = 0; t < 30; ++t) {
    for (int i = 1; i < n; ++i)
      v[i] = 0.75F * (u[i - 1] + u[i]);
    u.swap(v);
    printf("%a %a\n", u.front(), u.back());
    if (t % 10 == 0) {
      const long at = std::max_element(u.begin(), u.end()) - u.begin();
      printf("%ld\n", at);
    }
    check(u);
  }
}

int main() {
  Cells u(500), v(500);
  std::ranges::generate(u, [] { return static_cast<float>(next_random() % 64) / 4096; });
  keepsAHistory(u);
  try {
    probes(u, v);
  } catch (const std::runtime_error &error) {
    puts(error.what());
  }
  print_digest("u", u.data(), u.size() * sizeof u[0]);
}
