// Products that fill the GPU take large tiles and, on sm_90a, other instructions. Each type is held against one thread
// for each cell, with its operands lying each way, at a size that is copied in vectors and at one that is not.
#include "small_numbers.h"

template <class A, class B, class Sum, bool TransposesA, bool TransposesB> struct Product {
  const A *a;
  const B *b;
  int m, n, depth;

  Sum at(int i, int j) const {
    Sum sum = 0;
    for (int k = 0; k < depth; ++k)
      sum += static_cast<Sum>(a[TransposesA ? k * m + i : i * depth + k]) *
             static_cast<Sum>(b[TransposesB ? j * depth + k : k * n + j]);
    return sum;
  }

  bool agrees() const {
    std::vector<Sum> plain(m * n), ordered(m * n), tensor(m * n);
#pragma systole mapping(parallel)
    for (int i = 0; i < m; ++i)
      for (int j = 0; j < n; ++j)
        plain[i * n + j] = at(i, j);
#pragma systole
    for (int i = 0; i < m; ++i)
      for (int j = 0; j < n; ++j)
        ordered[i * n + j] = at(i, j);
#pragma systole tensor(tf32)
    for (int i = 0; i < m; ++i)
      for (int j = 0; j < n; ++j)
        tensor[i * n + j] = at(i, j);
    return plain == ordered && plain == tensor;
  }
};

template <class A, class B, class Sum, bool TransposesA, bool TransposesB> void check(const char *name) {
  const int shapes[][3] = {{2032, 2000, 656}, {2035, 2001, 301}};
  for (const int *shape : shapes) {
    const int m = shape[0], n = shape[1], depth = shape[2];
    const auto a = smallNumbers<A>(m * depth);
    const auto b = smallNumbers<B>(n * depth);
    const Product<A, B, Sum, TransposesA, TransposesB> product = {a.data(), b.data(), m, n, depth};
    printf("%s: %s\n", name, product.agrees() ? "agrees" : "differs");
  }
}

int main() {
  check<_Float16, _Float16, float, false, false>("f16");
  check<Bf16, Bf16, float, true, true>("bf16");
  check<int8_t, int8_t, int, false, true>("i8");
  check<uint8_t, int8_t, int, false, true>("u8 by i8");
  check<int8_t, uint8_t, int, true, false>("i8 by u8");
  check<float, float, float, false, false>("tf32");
  check<double, double, double, true, true>("f64");
}
