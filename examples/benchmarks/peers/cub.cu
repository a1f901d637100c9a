#include "peer.h"

#include <cub/device/device_histogram.cuh>

int main() {
  const int n = 8192 * 8192;
  const uint8_t *in = pixels(n);
  unsigned *bins = field<unsigned>(256);
  void *work = nullptr;
  size_t bytes = 0;
  const auto count = [&] { require(cub::DeviceHistogram::HistogramEven(work, bytes, in, bins, 257, 0, 256, n)); };
  count(); // With no work space, it only gives the size of one.
  work = allocate(bytes);
  printSpeed("histogram", "cub", n / secondsOf(count));
}
