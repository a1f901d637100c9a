// sanitize: no
//
// divideRow and squareRootRow give the bits of CUDA's intrinsics: on every float radicand, and on billions of other
// operands. Ordinary operands and zeros must also stay on the fast path.
#include <systole/device/common/division.cuh>

#include <cmath>
#include <cstdio>
#include <cstring>

namespace {

constexpr int kRow = 4;
using Count = unsigned long long;

template <class T> struct Format;
template <> struct Format<float> {
  using Bits = uint32_t;
  static constexpr int kFraction = 23, kBias = 127;
};
template <> struct Format<double> {
  using Bits = uint64_t;
  static constexpr int kFraction = 52, kBias = 1023;
};

template <class To, class From> __device__ To bitsAs(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class T> __device__ bool differ(T a, T b) {
  return bitsAs<typename Format<T>::Bits>(a) != bitsAs<typename Format<T>::Bits>(b);
}

/// SplitMix64.
struct Random {
  uint64_t state;
  __device__ uint64_t next() {
    uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9, z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }
  __device__ int below(int end) { return static_cast<int>(next() >> 33) % end; }
};

enum class Operands {
  Ordinary, // within 2^-40 and 2^40, or a zero numerator or radicand
  Any,      // every exponent, with fractions that are often nearly all zeros or all ones
  Limits,   // the same near the ends of the exponent's range
  Halfway,  // whose result lies next to the middle between two numbers
};

template <class T> __device__ T draw(Random &random, Operands kind) {
  using Bits = typename Format<T>::Bits;
  constexpr int kFraction = Format<T>::kFraction, kBias = Format<T>::kBias;
  int exponent = kind == Operands::Ordinary ? kBias - 40 + random.below(80) : random.below(2 * kBias + 2);
  if (kind == Operands::Limits) {
    const int places[] = {3, kFraction + 2, kBias, 2 * kBias - 2};
    exponent = places[random.below(4)] - 3 + random.below(7);
  }
  const auto any = static_cast<Bits>(random.next());
  const Bits fractions[] = {any, any, any & 3, ~(any & 3)};
  const Bits fraction = fractions[random.below(4)] & ((Bits{1} << kFraction) - 1);
  const T value = bitsAs<T>(static_cast<Bits>(exponent) << kFraction | fraction);
  return random.below(2) ? value : -value;
}

/// a * b, once half a unit in the last place has been added to `a`.
template <class T> __device__ T halfwayTimes(T a, T b) { return fma(a, b, (nextafter(a, 2 * a) - a) * (b / 2)); }

struct Faults {
  Count wrong, slow;
};

__device__ Count threadNumber() { return Count{blockIdx.x} * blockDim.x + threadIdx.x; }

/// Each cell is tried alone too, since one unusual operand sends its whole row the slow way.
template <class T>
__device__ void checkQuotients(const T (&a)[kRow], const T (&b)[kRow], bool areFast, Faults *faults) {
  T row[kRow];
  memcpy(row, a, sizeof row);
  systole::divideRow(row, row, b);
  for (int c = 0; c < kRow; ++c) {
    T alone;
    const bool isFast = systole::tryQuotient(alone, a[c], b[c]);
    const T expected = systole::roundedQuotient(a[c], b[c]);
    if ((differ(row[c], expected) || (isFast && differ(alone, expected))) && atomicAdd(&faults->wrong, 1) < 4)
      printf("%a / %a is %a, not %a\n", a[c], b[c], expected, alone);
    if (areFast && !isFast)
      atomicAdd(&faults->slow, 1);
  }
}

template <class T> __device__ void checkRoots(const T (&a)[kRow], bool areFast, Faults *faults) {
  T row[kRow];
  memcpy(row, a, sizeof row);
  systole::squareRootRow(row, row);
  for (int c = 0; c < kRow; ++c) {
    T alone;
    const bool isFast = systole::tryRoot(alone, a[c]);
    const T expected = systole::roundedRoot(a[c]);
    if ((differ(row[c], expected) || (isFast && differ(alone, expected))) && atomicAdd(&faults->wrong, 1) < 4)
      printf("the root of %a is %a, not %a\n", a[c], expected, alone);
    if (areFast && !isFast)
      atomicAdd(&faults->slow, 1);
  }
}

template <class T> __global__ void checkRandom(Faults *faults, Operands kind) {
  Random random = {threadNumber()};
  random.state = random.next();
  T a[kRow], b[kRow], radicands[kRow];
  for (int c = 0; c < kRow; ++c) {
    a[c] = draw<T>(random, kind), b[c] = draw<T>(random, kind), radicands[c] = a[c];
    if (kind == Operands::Ordinary)
      radicands[c] = fabs(a[c]);
    if (kind == Operands::Halfway) {
      const T root = sqrt(fabs(a[c]));
      radicands[c] = fma(root, root, root * (nextafter(root, 2 * root) - root));
      a[c] = halfwayTimes(a[c], b[c]);
    } else if (random.below(16) == 0) {
      radicands[c] = a[c] = copysign(T(0), a[c]);
    }
  }
  checkQuotients(a, b, kind == Operands::Ordinary, faults);
  checkRoots(radicands, kind == Operands::Ordinary, faults);
}

/// Every float as a radicand, as a numerator over `other`, and as a divisor of it and of 1.
__global__ void checkEveryFloat(Faults *faults, float other) {
  float every[kRow], others[kRow];
  for (int c = 0; c < kRow; ++c)
    every[c] = __uint_as_float(static_cast<unsigned>(threadNumber() * kRow + c)), others[c] = other;
  checkRoots(every, false, faults);
  checkQuotients(every, others, false, faults);
  checkQuotients(others, every, false, faults);
  for (const float b : every) {
    float reciprocal;
    const bool isFast = systole::tryReciprocal(reciprocal, b);
    if (isFast && differ(reciprocal, __fdiv_rn(1, b)) && atomicAdd(&faults->wrong, 1) < 4)
      printf("the reciprocal of %a is not %a\n", b, reciprocal);
    if (!isFast && fabsf(b) > 0x1p-125F && fabsf(b) < 0x1p125F)
      atomicAdd(&faults->slow, 1);
  }
}

/// Runs 2^32 cells.
template <class Argument> void run(Faults *faults, void (*kernel)(Faults *, Argument), Argument argument) {
  constexpr unsigned kThreads = 256, kBlocks = (Count{1} << 32) / kRow / kThreads;
  kernel<<<kBlocks, kThreads>>>(faults, argument);
}

void report(const char *what, Faults *faults) {
  const cudaError_t error = cudaDeviceSynchronize();
  std::printf("%s: %s, %llu wrong, %llu slow\n", what, cudaGetErrorName(error), faults->wrong, faults->slow);
  *faults = {};
}

/// As a march calls them.
void normalise(const float *in, float *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h; ++y)
    for (int x = 1; x < w; ++x)
      out[y * w + x] = in[y * w + x] / std::sqrt(in[y * w + x - 1] + in[(y - 1) * w + x]);
}

} // namespace

int main() {
  Faults *faults = nullptr;
  cudaMallocManaged(&faults, sizeof *faults);
  *faults = {};
  const float otherOperands[] = {
      0.0F,          -0.0F,    0x1p-149F,       0x1.fffffcp-127F, 0x1p-126F,       0x1.000002p-100F, 1,  -3,
      0x1.fffffep0F, 0x1p126F, 0x1.000002p126F, 0x1.000004p126F,  0x1.fffffep127F, INFINITY,         NAN};
  for (const float other : otherOperands)
    run(faults, checkEveryFloat, other);
  report("every float", faults);
  const Operands kinds[] = {Operands::Ordinary, Operands::Any, Operands::Limits, Operands::Halfway};
  for (const Operands kind : kinds)
    run(faults, checkRandom<float>, kind);
  report("random floats", faults);
  for (const Operands kind : kinds)
    run(faults, checkRandom<double>, kind);
  report("random doubles", faults);

  constexpr int kSide = 600;
  static float in[kSide * kSide], out[kSide * kSide];
  for (int i = 0; i < kSide * kSide; ++i)
    in[i] = static_cast<float>(i % 7) * 0.37F;
  normalise(in, out, kSide, kSide);
  int wrong = 0;
  for (int i = kSide; i < kSide * kSide; ++i)
    wrong += i % kSide != 0 && out[i] != in[i] / std::sqrt(in[i - 1] + in[i - kSide]);
  std::printf("a region: %d wrong\n", wrong);
}
