#pragma once

namespace systole::emulator {

/// The operators of a 16-bit float. They go through float, which is wide enough that rounding twice does no harm.
template <class Half> class HalfArithmetic {
  HalfArithmetic() = default;
  friend Half;

  friend Half operator+(Half a) { return a; }
  friend Half operator-(Half a) { return -float(a); }

  friend Half operator+(Half a, Half b) { return float(a) + float(b); }
  friend Half operator-(Half a, Half b) { return float(a) - float(b); }
  friend Half operator*(Half a, Half b) { return float(a) * float(b); }
  friend Half operator/(Half a, Half b) { return float(a) / float(b); }

  friend Half &operator+=(Half &a, Half b) { return a = a + b; }
  friend Half &operator-=(Half &a, Half b) { return a = a - b; }
  friend Half &operator*=(Half &a, Half b) { return a = a * b; }
  friend Half &operator/=(Half &a, Half b) { return a = a / b; }

  friend bool operator==(Half a, Half b) { return float(a) == float(b); }
  friend bool operator!=(Half a, Half b) { return float(a) != float(b); }
  friend bool operator<(Half a, Half b) { return float(a) < float(b); }
  friend bool operator<=(Half a, Half b) { return float(a) <= float(b); }
  friend bool operator>(Half a, Half b) { return float(a) > float(b); }
  friend bool operator>=(Half a, Half b) { return float(a) >= float(b); }
};

} // namespace systole::emulator
