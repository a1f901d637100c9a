// Guarded stores and loads on device memory that is shorter than the loop's box, and in converted layouts.
#include "device_memory.h"
#include "testing.h"

namespace {

void scale(const float *in, float *out, int n, int w) {
#pragma systole
  for (int y = 0; y < (n + w - 1) / w; ++y)
    for (int x = 0; x < w; ++x)
      if (y * w + x < n)
        out[y * w + x] += 2 * in[y * w + x];
}

bool equal(const float *a, int n, const float *b, int m) {
  bool same = n == m;
#pragma systole
  for (int i = 0; i < n; ++i)
    same = same && a[i] == b[i];
  return same;
}

void relax(float *u, float *v, const uint8_t *mask, int w, int h) {
#pragma systole steps(2)
  for (int t = 0; t < 6; ++t) {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x)
        if (mask[y * w + x] & 1)
          v[y * w + x] = t + x;
    float *old = u;
    u = v, v = old;
  }
}

void brighten(float *pairs, const uint8_t *mask, int n) {
#pragma systole layout(soa)
  for (int i = 0; i < n; ++i)
    if (mask[i] & 1)
      pairs[2 * i + 1] = pairs[2 * i] + 1;
}

void spread(float *a, const uint8_t *mask, int w, int h) {
#pragma systole
  for (int y = 1; y < h; ++y)
    for (int x = 1; x < w; ++x)
      if (mask[y * w + x] & 1)
        a[y * w + x] = a[(y - 1) * w + x] - a[y * w + x - 1];
}

// isl is not sure of any of these reads, and the interior still streams them.
void differences(const float *in, float *out, int w, int h, int pitch, size_t limit, long start) {
#pragma systole cells(1)
  for (int y = 0; y < limit && y < h; ++y)
    for (long at = start; at < w; ++at) {
      const int x = static_cast<int>(at);
      const bool isInside = y < h - 1 && x >= 1 && x < w - 1;
      if (!isInside) {
        out[2 * (y * w + x)] = in[6 * (y * pitch + x)];
        continue;
      }
      const float difference = in[6 * (y * pitch + x)] - in[6 * (y * pitch + x + 1)];
      if ((y + x) % 3 == 0)
        out[2 * (y * w + x)] = difference;
    }
}

// The runtime has a type of this name.
void count_peaks(const float *a, int n, float Element, int *count) {
#pragma systole
  for (int i = 0; i < n; ++i)
    if (a[i] > Element)
      ++*count;
}

} // namespace

int main() {
  constexpr int kCells = 103, kFew = 10;
  float *a = random_floats(kCells), *b = random_floats(kCells), *few = random_floats(kFew);
  uint8_t *mask = random_bytes(kCells);
  int count = 5;
  float *deviceA = upload(a, kCells), *deviceB = upload(b, kCells), *deviceFew = upload(few, kFew);
  int *deviceCount = upload(&count, 1);
  scale(deviceA, deviceB, kCells, 10);
  printf("%d %d\n", equal(deviceA, kCells, deviceFew, kFew), equal(deviceFew, kFew, deviceFew, kFew));
  relax(deviceA, deviceB, mask, 10, 10);
  brighten(deviceB, mask, kCells / 2);
  for (int i = kFew; i < kCells; ++i)
    mask[i] = 0;
  spread(deviceFew, mask, 4, 20);
  differences(deviceA, deviceB, 5, 3, 5, 5000, 1);
  count_peaks(deviceA, kCells, 1000, deviceCount), count_peaks(deviceA, kCells, 2, deviceCount);
  download(a, deviceA, kCells), download(b, deviceB, kCells), download(few, deviceFew, kFew);
  download(&count, deviceCount, 1);
  printf("%d\n", count);
  REPORT(a, kCells), REPORT(b, kCells), REPORT(few, kFew), free(mask);
}
