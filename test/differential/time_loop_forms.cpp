// Every way to exchange buffers is merged, and leaves each buffer and pointer as the loop does.
// mapping: systolic
// max-launches: 125
#include <algorithm>
#include <utility>
#include <vector>

#include "device_memory.h"
#include "testing.h"

static void sweep(const float *in, float *out, int w, int h) {
  for (int y = 1; y < h - 1; ++y) {
    const float *row = in + y * w;
    for (int x = 1; x < w - 1; ++x, ++row)
      out[y * w + x] = 0.4f * row[1] + 0.2f * (row[0] + row[1 - w] + row[2 + w]);
  }
}

float *swapped(float *a, float *b, int w, int h, int steps) {
  float *spare = nullptr;
#pragma systole steps(6)
  while (steps-- > 0) {
    sweep(a, b, w, h);
    spare = a, a = b, b = spare;
  }
  return spare;
}

float *chosen(float *a, float *b, int w, int h, int steps) {
  float *buffers[2] = {a, b};
  int now = 0;
#pragma systole steps(5)
  for (int t = steps; t > 0; --t) {
    sweep(buffers[now], buffers[1 - now], w, h);
    now = 1 - now;
  }
  return buffers[now];
}

float *byParity(float *a, float *b, int w, int h, int steps) {
  float *buffers[2] = {a, b};
#pragma systole steps(3)
  for (int t = 1; t <= steps; ++t)
    for (int y = 1; y < h; ++y)
      for (int x = 1; x < w; ++x)
        buffers[t & 1][y * w + x] =
            0.5f * (buffers[(t + 1) & 1][y * w + x - 1] + buffers[(t + 1) & 1][(y - 1) * w + x]);
  return a;
}

float *byPlanes(float *a, float *b, int w, int h, int steps) {
  std::vector<float> planes(a, a + w * h);
  planes.insert(planes.end(), b, b + w * h);
#pragma systole steps(3)
  for (int t = 0; t < steps; ++t)
    for (int y = 0; y < h - 1; ++y)
      for (int x = 1; x < w; ++x)
        planes[((1 - t % 2) * h + y) * w + x] =
            0.5f * (planes[(t % 2 * h + y) * w + x - 1] + planes[(t % 2 * h + y + 1) * w + x]);
  std::copy_n(planes.data(), w * h, a), std::copy_n(planes.data() + w * h, w * h, b);
  return a;
}

float *ring(float *older, float *old, int w, int h, int steps) {
  std::vector<float> third(w * h, 0.5f);
  float *next = third.data(), *const first = older;
  int t = 0;
#pragma systole steps(4)
  do {
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x)
        next[y * w + x] = old[y * w + x - 1] + 0.5f * (old[(y + 1) * w + x] - older[(y - 1) * w + x + 1]);
    float *const free = older;
    older = old, old = next, next = free;
  } while (++t < steps);
  print_digest("third", third.data(), third.size() * sizeof(float));
  return old == first ? first : nullptr;
}

float *vectors(float *a, float *b, int w, int h, int steps) {
  std::vector<float> u(a, a + w * h), v(b, b + w * h);
#pragma systole steps(8)
  for (int t = 0; t < steps; ++t) {
    for (size_t i = 2; i + 1 < u.size(); ++i)
      v[i] = 0.5f * u[i] + 0.25f * (u[i - 2] + u[i + 1]);
    u.swap(v);
  }
  std::copy(u.begin(), u.end(), a), std::copy(v.begin(), v.end(), b);
  return a;
}

int main() {
  const int sizes[][3] = {{1, 1, 9}, {3, 3, 7}, {40, 9, 0}, {40, 9, 1}, {33, 17, 2}, {129, 20, 13}, {403, 75, 24}};
  for (const auto loop : {swapped, chosen, byParity, byPlanes, ring, vectors})
    for (const auto &[w, h, steps] : sizes) {
      float *a = random_floats(w * h), *b = random_floats(w * h);
      const float *result = loop(a, b, w, h, steps);
      printf("%d %d\n", result == a, result == b);
      REPORT(a, w * h), REPORT(b, w * h);
    }
  for (const auto &[w, h, steps] : sizes) {
    float *a = random_floats(w * h), *b = random_floats(w * h);
    float *deviceA = upload(a, w * h), *deviceB = upload(b, w * h);
    swapped(deviceA, deviceB, w, h, steps);
    download(a, deviceA, w * h), download(b, deviceB, w * h);
    REPORT(a, w * h), REPORT(b, w * h);
  }
}
