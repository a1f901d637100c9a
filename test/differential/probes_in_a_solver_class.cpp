// Probes by an accessor, a method that prints a member and fwrite move only what they name. Fields that swap their
// vectors and keep their own widths still merge their steps.
// max-copies: 80
#include "testing.h"

#include <algorithm>
#include <iostream>
#include <vector>

namespace {

struct Field {
  Field(int rows, int pitch) : pitch(pitch), cells(static_cast<size_t>(rows) * pitch) {}
  double &operator()(int y, int x) { return cells[y * pitch + x]; }

  int pitch;
  std::vector<double> cells;
};

class Solver {
public:
  Solver(int side, int padding) : side_(side), u_(side + 1, side + 1), v_(side + 1, side + 1 + padding) {
    u_.cells.resize(v_.cells.size());
    std::generate(u_.cells.begin(), u_.cells.end(), [] { return next_random() % 64; });
  }

  void withProgress() {
#pragma systole steps(3) // fused
    for (step_ = 0; step_ < 40; ++step_) {
      sweep();
      report();
    }
  }

  void withProbes() {
    FILE *log = std::tmpfile();
#pragma systole
    for (step_ = 0; step_ < 4; ++step_) {
      sweep();
      std::cout << u_(5, side_ / 2) << '\n';
      history_.push_back(u_(6, 7));
      const double *row = &u_(3, 0);
      std::fwrite(row, sizeof *row, 20, log);
    }
    print_digest("history", history_.data(), history_.size() * sizeof(double));
    double logged[80] = {};
    std::fseek(log, 0, SEEK_SET);
    print_digest("log", logged, std::fread(logged, 1, sizeof logged, log));
    std::fclose(log);
  }

  void withExtremes() {
#pragma systole
    for (step_ = 0; step_ < 2; ++step_) {
      sweep();
      const double greatest = *std::max_element(u_.cells.begin(), u_.cells.end());
      const double least = *std::min_element(&u_(1, 1), &u_(1, side_ - 1));
      std::printf("%a %a\n", greatest, least);
    }
    print_digest("u", u_.cells.data(), u_.cells.size() * sizeof(double));
  }

private:
  void sweep() {
    for (int y = 1; y < side_ - 1; ++y)
      for (int x = 1; x < side_ - 1; ++x)
        v_(y, x) = 0.25 * (u_(y - 1, x) + u_(y + 1, x) + u_(y, x - 1) + u_(y, x + 1));
    std::swap(u_.cells, v_.cells);
  }
  void report() const { std::printf("step %d\n", step_); }

  int side_, step_ = 0;
  Field u_, v_;
  std::vector<double> history_;
};

} // namespace

int main() {
  Solver even(70, 0), uneven(20, 3);
  even.withProgress();
  even.withProbes();
  even.withExtremes();
  uneven.withProgress();
  uneven.withExtremes();
}
