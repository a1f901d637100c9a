#pragma once

#include <utility>

namespace systole::detail {

/// Gives a variable another value while it lives.
template <class T> class Changed {
public:
  Changed(T &variable, T value) : variable_(variable), before_(std::exchange(variable, std::move(value))) {}
  Changed(const Changed &) = delete;
  Changed &operator=(const Changed &) = delete;
  ~Changed() { variable_ = std::move(before_); }

private:
  T &variable_, before_;
};

} // namespace systole::detail
