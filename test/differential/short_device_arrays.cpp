// Device arrays that end where the data keeps the loop from going further, in kernels that load before they know that.
#include "device_memory.h"
#include "testing.h"

namespace {

constexpr int kRows = 40, kWidth = 300, kCells = kRows * kWidth, kFewRows = 3;

void converted(float *pairs, const uint8_t *mask, int n) {
#pragma systole layout(soa)
  for (int i = 0; i < n; ++i)
    if (mask[i])
      pairs[2 * i] += 1, pairs[2 * i + 1] = i;
}

void transposed(float *out, const uint8_t *mask, int w, int h) {
#pragma systole layout(transposed : out)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      if (mask[y * w + x])
        out[y * w + x] = x - y;
}

void count_rows(int *counts, const uint8_t *mask, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      if (mask[y * w + x])
        counts[y] += x;
}

void smooth_rows(float *states, const uint8_t *mask, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      if (mask[y * w + x])
        states[y] = 0.5f * states[y] + x;
}

void count_all(int *counts, int at, const uint8_t *mask, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    if (mask[i])
      ++counts[at];
}

void run_lengths(int *runs, const uint8_t *mask, int n) {
#pragma systole
  for (int i = 1; i < n; ++i)
    if (mask[i])
      runs[i] = runs[i - 1] + 1;
}

// The first index that is out of range ends the search, and wilder ones follow.
bool all_valid(const int *indices, const int *table, int size, int n) {
  bool isValid = true;
#pragma systole
  for (int i = 0; i < n; ++i)
    isValid = isValid && table[indices[i]] < size;
  return isValid;
}

bool all_listed(const int *indices, int n) {
  static const int kListed[5] = {1, 1, 1, 1, 0};
  bool isListed = true;
#pragma systole
  for (int i = 0; i < n; ++i)
    isListed = isListed && kListed[indices[i]];
  return isListed;
}

bool finds_under_mask(const int *a, const uint8_t *mask, int n) {
  bool found = false;
#pragma systole
  for (int i = 0; i < n; ++i)
    found = found || (mask[i] == 0 && a[i] == 100) || a[i] == 100;
  return found;
}

bool finds_and_clears(int *a, int few, int n) {
  bool found = false;
#pragma systole
  for (int i = 0; i < n; ++i) {
    found = found || a[i] == 100;
    if (i < few)
      a[i] = 0;
  }
  return found;
}

// The flag has no value yet, and is then neither true nor false.
void raise_flags(bool *flags, const uint8_t *mask, int w, int h) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      if (mask[y * w + x])
        flags[y] = true;
}

void raise_flag(bool *flag, const uint8_t *mask, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    if (mask[i])
      *flag = true;
}

template <class T, class Region> void on_short(const char *name, int count, Region region) {
  T *host = static_cast<T *>(malloc(count * sizeof(T)));
  for (int i = 0; i < count; ++i)
    host[i] = static_cast<T>(i == 4 ? 100 : i % 4 + 2);
  T *device = upload(host, count);
  region(device);
  download(host, device, count);
  print_digest(name, host, count * sizeof(T)), free(host);
}

} // namespace

int main() {
  constexpr int kFew = kFewRows * kWidth;
  static uint8_t host_mask[kCells];
  static int host_indices[kCells];
  for (int i = 0; i < kCells; ++i) {
    host_mask[i] = i < kFew && i % 3 != 0 && i / kWidth != 1;
    host_indices[i] = i < 5 ? i : i % 2 ? i : -100000 * i;
  }
  uint8_t *mask = upload(host_mask, kCells);
  int *indices = upload(host_indices, kCells);
  on_short<float>("converted", 2 * kFew, [&](float *a) { converted(a, mask, kCells); });
  on_short<float>("transposed", kFew, [&](float *a) { transposed(a, mask, kWidth, kRows); });
  on_short<int>("counts", kFewRows, [&](int *a) { count_rows(a, mask, kWidth, kRows); });
  on_short<float>("states", kFewRows, [&](float *a) { smooth_rows(a, mask, kWidth, kRows); });
  on_short<int>("count", 2, [&](int *a) { count_all(a, 1, mask, kCells); });
  on_short<int>("runs", kFew, [&](int *a) { run_lengths(a, mask, kCells); });
  on_short<int>("table", 5, [&](int *a) { printf("%d\n", all_valid(indices, a, 50, kCells)); });
  printf("%d\n", all_listed(indices, kCells));
  on_short<int>("searched", 5, [&](int *a) { printf("%d\n", finds_under_mask(a, mask, kCells)); });
  on_short<int>("cleared", 5, [&](int *a) { printf("%d\n", finds_and_clears(a, 5, kCells)); });
  on_short<uint8_t>("flags", kFewRows,
                    [&](uint8_t *a) { raise_flags(reinterpret_cast<bool *>(a), mask, kWidth, kRows); });
  on_short<uint8_t>("flag", 1, [&](uint8_t *a) { raise_flag(reinterpret_cast<bool *>(a), mask, kCells); });
  download(host_mask, mask, kCells), download(host_indices, indices, kCells);
}
