#include "closeness.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace systole::detail {
namespace {

template <class T> T valueAt(const char *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

double fromHalf(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                           : exponent == 0 ? std::ldexp(fraction, -24)
                                           : std::ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 ? -magnitude : magnitude;
}

/// A long double holds every 64-bit integer.
long double numberAt(const char *bytes, Element element) {
  if (element.kind == Element::ShortFloat) {
    const char widened[] = {0, 0, bytes[0], bytes[1]};
    return valueAt<float>(widened);
  }
  if (element.kind == Element::Real)
    return element.bytes == 8   ? valueAt<double>(bytes)
           : element.bytes == 4 ? valueAt<float>(bytes)
                                : fromHalf(valueAt<std::uint16_t>(bytes));
  std::uint64_t bits = 0;
  const Index size = std::min<Index>(element.bytes, sizeof bits), unused = 64 - 8 * size;
  std::memcpy(&bits, bytes, size);
  if (element.kind == Element::Signed)
    return static_cast<std::int64_t>(bits << unused) >> unused;
  return bits;
}

} // namespace

double magnitudeAt(const char *bytes, Element element) {
  const double magnitude = element.isReal() ? static_cast<double>(std::abs(numberAt(bytes, element))) : 0;
  return std::isfinite(magnitude) ? magnitude : 0;
}

double toleranceFor(Element element, Rounding rounding, double largestOutput, double largestInput) {
  if (rounding == Rounding::Exact || !element.isReal())
    return rounding == Rounding::Exact ? 0 : 1;
  const Index bytes = element.bytes;
  const double epsilon = bytes == 8 ? 0x1p-52 : 0x1p-23;
  const double lastRounding = element.kind == Element::ShortFloat ? 0x1p-6 : bytes == 2 ? 0x1p-9 : 0;
  const double relative = rounding == Rounding::Regrouped ? 8 * std::sqrt(epsilon) : 1024 * epsilon;
  return (relative + lastRounding) * largestOutput + 16 * epsilon * largestInput;
}

bool agree(const char *ours, const char *theirs, Element element, double tolerance) {
  if (std::memcmp(ours, theirs, element.bytes) == 0)
    return true;
  const long double a = numberAt(ours, element), b = numberAt(theirs, element);
  return (std::isnan(a) && std::isnan(b)) || (tolerance > 0 && std::abs(a - b) <= tolerance);
}

std::string spell(const char *bytes, Element element) {
  char text[64];
  const int digits = !element.isReal() ? 20 : element.bytes == 8 ? 17 : 9;
  std::snprintf(text, sizeof text, "%.*Lg", digits, numberAt(bytes, element));
  return text;
}

} // namespace systole::detail
