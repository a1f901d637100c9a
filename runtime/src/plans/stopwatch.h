// The time that the thread's stream spends on some work.
#pragma once

#include "../call/report.h"

#include <optional>

namespace systole::detail {

class Stopwatch {
public:
  /// Starts it.
  explicit Stopwatch(Site site);
  Stopwatch(const Stopwatch &) = delete;
  Stopwatch &operator=(const Stopwatch &) = delete;
  ~Stopwatch();

  void stop();
  /// Nothing until the GPU has got there. It never waits. Infinite if CUDA has failed, or the device has been reset.
  std::optional<double> seconds() const;

private:
  unsigned long long context_;
  cudaEvent_t start_ = nullptr, end_ = nullptr;
};

} // namespace systole::detail
