// Lambdas called from a region, defined in one, passed to one, and holding one.
// mapping: systolic
#include "testing.h"

void captures(const float *in, float *out, int w, int h) {
  float gain = 2;
  const auto at = [in, w](int x, int y) { return in[y * w + x]; };
  const auto scaled = [=](auto value) { return gain * value; };
  gain = 5; // `scaled` keeps the old value
#pragma systole
  for (int y = 1; y < h; ++y)
    for (int x = 1; x < w; ++x) {
      float sum = gain;
      const auto add = [&](int dx, int dy) { sum += scaled(at(x + dx, y + dy)); };
      add(0, -1);
      add(-1, 0);
      out[y * w + x] = sum;
    }
}

template <class Combine> void combineNeighbours(const float *in, float *out, int w, int h, Combine combine) {
#pragma systole
  for (int y = 0; y < h - 1; ++y)
    for (int x = 0; x < w - 1; ++x)
      out[y * w + x] = combine(in[y * w + x + 1], in[(y + 1) * w + x]);
}

struct Mix {
  float share;
  float operator()(float a, float b) const { return a + share * (b - a); }
};

void regionInLambda(const double *in, double *out, int w, int h) {
  const auto addShifted = [&](double weight) {
#pragma systole
    for (int y = 1; y < h; ++y)
      for (int x = 0; x < w - 1; ++x)
        out[y * w + x] += weight * (in[(y - 1) * w + x] - in[y * w + x + 1]);
  };
  addShifted(0.5);
  addShifted(-3);
}

int main() {
  const float bias = next_random() % 10;
  const auto product = [bias](float a, float b) { return a * b + bias; };
  REPORT_FILTER(captures, random_floats);
  REPORT_FILTER(combineNeighbours, random_floats, product);
  REPORT_FILTER(combineNeighbours, random_floats, Mix{0.3f});
  REPORT_FILTER(regionInLambda, random_doubles);
}
