// Timers, log lines, checks and snapshots inside the functions that a time loop calls. The arrays stay on the GPU.
// max-copies: 40
#include "testing.h"

#include <ctime>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

struct Solver {
  int w, h;
  std::vector<double> now, next;
  double seconds = 0;

  void sweep(double rate) {
    if (rate <= 0)
      throw std::invalid_argument(std::to_string(rate));
    const std::string label = "sweep";
    const std::clock_t start = std::clock() + std::clock_t(label.size());
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        next[y * w + x] = now[y * w + x] + rate * (now[y * w + x - 1] - now[(y + 1) * w + x]);
    now.swap(next);
    seconds += double(std::clock() - start);
  }
};

double largest(const Solver &solver, int step) {
  double most = 0;
  for (int i = 0; i < solver.w * solver.h; ++i)
    most = solver.now[i] > most ? solver.now[i] : most;
  if (step % 10 != 0)
    return 0;
  printf("step %d: %a\n", step, most);
  return most;
}

void damp(double *u, int n, int rounds) {
  if (rounds == 0)
    return;
  for (int i = 0; i < n; ++i)
    u[i] *= 0.99;
  if (n < 0)
    puts("negative");
  damp(u, n, rounds - 1);
}

void run(Solver &solver, int steps) {
  double total = 0;
#pragma systole
  for (int t = 0; t < steps; ++t) {
    solver.sweep(0.1), damp(solver.now.data(), solver.w * solver.h, 2);
    if (t % 5 == 0)
      total += largest(solver, t);
  }
  printf("%a\n", total);
}

struct Level {
  int w, h;
  std::vector<float> pixels;
};

void reduce(std::vector<Level> &levels) {
#pragma systole
  for (size_t l = 1; l < levels.size(); ++l) {
    const Level &fine = levels[l - 1];
    for (int y = 0; y < levels[l].h; ++y)
      for (int x = 0; x < levels[l].w; ++x)
        levels[l].pixels[y * levels[l].w + x] = fine.pixels[2 * y * fine.w + 2 * x] + 1;
  }
}

} // namespace

int main() {
  constexpr int kWidth = 70, kHeight = 20;
  double *start = random_doubles(kWidth * kHeight);
  Solver solver = {kWidth, kHeight, {start, start + kWidth * kHeight}, std::vector<double>(kWidth * kHeight)};
  free(start);
  solver.sweep(0.2); // on the host
  run(solver, 21);
  largest(solver, 0);
  print_digest("now", solver.now.data(), solver.now.size() * sizeof(double));

  std::vector<Level> levels;
  for (int w = 80, h = 20; h > 1; w /= 2, h /= 2)
    levels.push_back({w, h, std::vector<float>(w * h, w)});
  reduce(levels);
  print_digest("coarsest", levels.back().pixels.data(), levels.back().pixels.size() * sizeof(float));
}
