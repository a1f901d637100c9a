#include "device.h"
#include "recurrences.h"

#include <cub/device/device_scan.cuh>

double cubScanSeconds(const int *in, int *out, int count) {
  size_t bytes = 0;
  check(cub::DeviceScan::InclusiveSum(nullptr, bytes, in, out, count));
  const Buffer<char> work(bytes);
  return medianSeconds([&] { check(cub::DeviceScan::InclusiveSum(work.data(), bytes, in, out, count)); });
}
