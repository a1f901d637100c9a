// Pipelines whose nests store some members of records, and read records of another size.
#include "testing.h"

#include <initializer_list>

// Each of its arrays has a number of elements for each cell, and only the first ones are written.
template <class T, int In, int Between, int Out> void pipeline(const T *in, T *between, T *out, int n) {
#pragma systole
  {
    for (int x = 0; x < n; ++x) {
      between[x * Between] = in[x * In];
      between[x * Between + 1] = -in[x * In + 1];
    }
    for (int x = 1; x < n - 1; ++x)
      out[x * Out] = between[x * Between] + between[(x + 1) * Between] + in[x * In];
  }
}

// One nest stores at two rates.
void twoRates(const float *in, float *pairs, float *triples, float *sums, int w, int h) {
#pragma systole
  {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        triples[(y * w + x) * 3] = in[y * w + x], pairs[(y * w + x) * 2] = 2 * in[y * w + x];
    for (int y = 0; y < h; ++y)
      for (int x = 1; x < w; ++x)
        sums[(y * w + x) * 2] = pairs[(y * w + x - 1) * 2] + pairs[(y * w + x) * 2];
  }
}

template <int In, int Between, int Out, class T> void check(T *(*random)(size_t)) {
  for (const int n : {2, 600, 9000}) {
    T *in = random(n * In), *between = random(n * Between), *out = random(n * Out);
    pipeline<T, In, Between, Out>(in, between, out, n);
    free(in), REPORT(between, n * Between), REPORT(out, n * Out);
  }
}

int main() {
  check<6, 3, 2>(random_floats), check<3, 2, 2>(random_floats), check<5, 4, 4>(random_floats);
  check<2, 3, 2>(random_doubles), check<6, 4, 4>(random_doubles);
  FOR_SIZES(w, h) {
    const int n = w * h;
    float *in = random_floats(n), *pairs = random_floats(2 * n), *triples = random_floats(3 * n);
    float *sums = random_floats(2 * n);
    twoRates(in, pairs, triples, sums, w, h);
    free(in), REPORT(pairs, 2 * n), REPORT(triples, 3 * n), REPORT(sums, 2 * n);
  }
}
