// In a data scope the host overwrites an output with no `update device`, and a region then stores to some of its cells
// what the device already had. Those cells must come back, and the others must keep the host's values.
#include "testing.h"

#include <cstring>
#include <utility>
#ifdef SYSTOLE_ENABLED
#include <cuda_runtime.h>
#include <systole/runtime.h>
#endif

namespace {

constexpr int kWidth = 37, kHeight = 11, kCells = kWidth * kHeight;

struct Particle {
  float x;
  short kind;
  bool isAlive;
};

void under_mask(const float *in, const uint8_t *mask, float *out, int w, int h, int bit) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 1; x < w - 1; ++x)
      if (mask[y * w + x] & bit)
        out[y * w + x] = in[y * w + x - 1] + in[y * w + x + 1];
}

void under_two_tests(const uint8_t *mask, const uint8_t *order, const float *in, float *out, float *other, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    if (mask[i] & 1 && in[order[i]] > 0.5f)
      out[i] = 1, other[i] = 2;
}

void checkerboard_and_triangle(float *out, int w, int h) {
#pragma systole
  for (int colour = 0; colour < 1; ++colour)
    for (int y = 0; y < h; ++y)
      for (int x = (y + colour) % 2; x < w - 2 * y; x += 2)
        out[y * w + x] = 3;
}

void moving_source(float *out, const float *in, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t)
    for (int i = 0; i < n; ++i)
      if (in[i] > 0.5f && i % 16 == t)
        out[i] = in[i];
}

void swapping(float *u, float *v, const uint8_t *mask, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int i = 0; i < n; ++i)
      if (mask[i] & 1)
        v[i] = 5;
    std::swap(u, v);
  }
}

void members(Particle *particles, const uint8_t *mask, int n) {
#pragma systole layout(soa)
  for (int i = 0; i < n; ++i)
    if (mask[i] & 2)
      particles[i].kind = 7, particles[i].isAlive = true;
}

void flag(const float *in, float *out, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    if (in[i] > 0.5f)
      out[3] = 1;
}

// From here on, the region computes its own guards.
void threshold(const float *in, float *edges, float *out, int n) {
#pragma systole
  {
    for (int i = 1; i < n; ++i)
      edges[i] = in[i] - in[i - 1];
    for (int i = 2; i < n; ++i)
      if (edges[i] > edges[i - 1])
        out[i] = 255;
  }
}

void spreading(float *heat, float *u, float *v, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int i = 0; i < n; ++i) {
      if (heat[i] > 0.5f)
        v[i] = 9;
      heat[i] = -heat[i];
    }
    std::swap(u, v);
  }
}

void running_total(const uint8_t *mask, float *out, int n) {
  int total = 0;
#pragma systole
  for (int i = 0; i < n; ++i) {
    total += mask[i];
    if (total % 3 == 0)
      out[i] = 4;
  }
}

void place_of_best(const float *in, float *out, int n) {
  float best = 0;
#pragma systole
  for (int i = 0; i < n; ++i)
    if (in[i] > best)
      best = in[i], out[5] = i;
}

void overwrite(float *a, float value) {
  for (int i = 0; i < kCells; ++i)
    a[i] = value;
}

void forget(Particle *particles) { memset(static_cast<void *>(particles), 0, kCells * sizeof *particles); }

float *in, *out, *other, *work;
uint8_t *mask;

void show(const char *name) {
#pragma systole update host(out[0 : kCells], other[0 : kCells])
  print_digest(name, out, kCells * sizeof *out), print_digest(name, other, kCells * sizeof *other);
}

template <class Region> void thrice(const char *name, Region region) {
#pragma systole data(in : in[0 : kCells], mask[0 : kCells], inout : out[0 : kCells], other[0 : kCells],                \
                     work[0 : kCells])
  {
    region();
    show(name);
    overwrite(out, -1), overwrite(other, -2);
    region(), region();
    show(name);
    overwrite(out, -3), overwrite(other, -4);
    region();
  }
  show(name);
}

// What a marker has left must not stand for a call with another mask or another scalar.
void with_changing_guards() {
  under_mask(in, mask, out, kWidth, kHeight, 255);
#pragma systole data(in : in[0 : kCells], mask[0 : kCells], inout : out[0 : kCells])
  {
    overwrite(out, -5);
    under_mask(in, mask, out, kWidth, kHeight, 1), under_mask(in, mask, out, kWidth, kHeight, 2);
    for (int i = 0; i < kCells; ++i)
      mask[i] = mask[i] >> 2 | mask[i] << 6;
#pragma systole update device(mask[0 : kCells])
    under_mask(in, mask, out, kWidth, kHeight, 1);
  }
  show("changing guards");
}

void with_arrays_outside_the_scope(const uint8_t *order) {
  under_two_tests(mask, order, in, out, other, kCells);
#pragma systole data(out[0 : kCells])
  {
    overwrite(out, -6), overwrite(other, -7);
    under_two_tests(mask, order, in, out, other, kCells);
  }
  show("outside");
}

// A graph marks its cells each time that it runs.
void with_a_graph() {
  const auto region = [] { under_mask(in, mask, out, kWidth, kHeight, 4); };
#ifdef SYSTOLE_ENABLED
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  cudaStreamCreate(&stream), systole_set_stream(stream);
  thrice("graph", [&] {
    if (!runnable) {
      cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
      region();
      cudaStreamEndCapture(stream, &graph), cudaGraphInstantiate(&runnable, graph, 0);
    }
    cudaGraphLaunch(runnable, stream);
  });
  systole_set_stream(nullptr);
  cudaGraphExecDestroy(runnable), cudaGraphDestroy(graph), cudaStreamDestroy(stream);
#else
  thrice("graph", region);
#endif
}

void with_structs() {
  static Particle particles[kCells];
#pragma systole data(particles)
  for (int round = 0; round < 2; ++round) {
    members(particles, mask, kCells);
#pragma systole update host(particles)
    print_digest("members", particles, sizeof particles);
    forget(particles);
  }
}

} // namespace

int main() {
  in = random_floats(kCells), out = random_floats(kCells), other = random_floats(kCells), work = random_floats(kCells);
  mask = random_bytes(kCells);
  uint8_t *order = random_bytes(kCells);
  thrice("mask", [] { under_mask(in, mask, out, kWidth, kHeight, 1); });
  thrice("two tests", [&] { under_two_tests(mask, order, in, out, other, kCells); });
  thrice("checkerboard", [] { checkerboard_and_triangle(out, kWidth, kHeight); });
  thrice("moving source", [] { moving_source(out, in, kCells, 5); });
  for (const int steps : {0, 1, 2, 9})
    thrice("swapping", [=] { swapping(out, other, mask, kCells, steps); });
  thrice("flag", [] { flag(in, out, kCells); });
  thrice("threshold", [] { threshold(in, work, out, kCells); });
  thrice("spreading", [] { spreading(work, out, other, kCells, 6); });
  thrice("running total", [] { running_total(mask, out, kCells); });
  thrice("place of best", [] { place_of_best(in, out, kCells); });
  with_changing_guards(), with_arrays_outside_the_scope(order), with_a_graph(), with_structs();
  free(in), free(out), free(other), free(work), free(mask), free(order);
}
