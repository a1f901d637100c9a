// A copy on the host of some device memory, which outlasts CUDA.
#pragma once

#include "../call/address.h"

#include <memory>

namespace systole::detail {

class Rescued {
public:
  Rescued() = default;
  /// Takes these bytes from `device` on, whose writers must have finished. It is empty if that fails.
  Rescued(Address device, Interval bytes) noexcept;

  explicit operator bool() const { return contents_ != nullptr; }
  /// The counterpart of `device`.
  Address base() const { return addressOf(contents_.get()) - begin_; }

private:
  std::unique_ptr<char[]> contents_;
  Index begin_ = 0;
};

} // namespace systole::detail
