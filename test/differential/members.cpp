// Regions in member functions: private data through `this`, a base class, a nested view and static members.
// mapping: systolic
#include <utility>
#include <vector>

#include "testing.h"

namespace physics {

struct View {
  double *origin;
  long pitch;
  double &operator()(long row, long column) const { return origin[row * pitch + column]; }
  double *operator[](long row) const { return origin + row * pitch; }
};

class Grid {
protected:
  Grid(int rows, int columns) : rows_(rows), columns_(columns) {}
  int index(int i, int j) const { return i * columns_ + j; }
  int rows_, columns_;
};

class Plate : Grid {
public:
  Plate(int rows, int columns) : Grid(rows, columns), now_(rows * columns), next_(rows * columns) {
    for (double &value : now_)
      value = next_random() / 1e7;
  }

  void step() {
#pragma systole
    for (int i = 1; i < rows_ - 1; ++i)
      for (int j = 1; j < this->columns_ - 1; ++j)
        next_[index(i, j)] = now_[index(i, j)] + material_.rate * laplacian(i, j);
    std::swap(now_, next_);
    material_.rate *= 0.9;
  }

  void slopeInto(const View &slope) const;
  void report() const { print_digest("plate", now_.data(), now_.size() * sizeof(double)); }

private:
  static constexpr double kCentre = -4;

  double laplacian(int i, int j) const {
    return now_[index(i - 1, j)] + now_[index(i, j - 1)] + kCentre * now_[index(i, j)] + now_[index(i, j + 1)] +
           now_[index(i + 1, j)];
  }

  struct {
    double rate = 0.2;
  } material_;
  std::vector<double> now_, next_;
};

void Plate::slopeInto(const View &slope) const {
#pragma systole
  for (int i = 1; i < rows_; ++i)
    for (int j = 0; j < columns_; ++j)
      slope(i, j) = slope[i][j] + now_[index(i, j)] - now_[index(i - 1, j)];
}

} // namespace physics

int main() {
  FOR_SIZES(w, h) {
    physics::Plate plate(h, w);
    for (int t = 0; t < 3; ++t)
      plate.step();
    plate.report();
    double *slope = random_doubles((w + 1) * h);
    plate.slopeInto({slope, w + 1});
    REPORT(slope, (w + 1) * h);
  }
}
