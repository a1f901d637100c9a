// format-1.json holds these loops' fingerprints, so their tokens must stay as they are.
#include <assert.h>

#define GAIN 3
#define SCALED(value) (GAIN * (value))
#define UNUSED 1
typedef float Real;
constexpr int kShift = 2;
enum { kBias = 7 };

struct Cell {
  Real value;
  int tag;
};

static Real damp(Real value, Real rate = 0.5F) { return value * rate; }

void smooth(const Cell *in, Real *out, int n) {
#pragma systole
  for (int i = 0; i < n; ++i) {
    assert(n > 0);
    out[i] = SCALED(damp(in[i + kShift].value)) + static_cast<int>(kBias) + OFFSET; // a comment
  }
}

namespace grid {
template <class T> void twice(T *a, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    a[i] += a[i];
}
template void twice(float *, int);
template void twice(double *, int);
} // namespace grid

void twins(int *a, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    a[i] *= 5;
  n /= 100;
#pragma systole
  for (int i = 0; i < n; ++i)
    a[i] *= 5;
}
