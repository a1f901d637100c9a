// A resize that leaves the size alone moves nothing. One that changes it sees the GPU's elements.
// max-copies: 24
#include "testing.h"

#include <vector>

using Cells = std::vector<double>;

static void step(const Cells &in, Cells &out) {
  out.resize(in.size());
  for (size_t i = 1; i + 1 < in.size(); ++i)
    out[i] = 0.5 * (in[i - 1] + in[i + 1]);
}

int main() {
  Cells u(700), v, w;
  for (double &cell : u)
    cell = next_random() % 100;
#pragma systole
  for (int t = 0; t < 40; ++t) {
    step(u, v);
    u.swap(v);
  }
#pragma systole
  for (int t = 0; t < 40; ++t) {
    w.resize(t < 20 ? 600 : t < 30 ? 5000 : 300);
    for (int i = 1; i < 299; ++i)
      w[i] += u[i - 1] - u[i + 1];
  }
  for (const Cells &cells : {u, v, w})
    print_digest("cells", cells.data(), cells.size() * sizeof cells[0]);
}
