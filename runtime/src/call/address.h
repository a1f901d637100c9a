// Addresses as numbers. An array's pointer may lie outside the memory that its loop touches, and so may its
// counterpart on the device, where pointer arithmetic would be undefined.
#pragma once

#include <systole/call.h>

#include <algorithm>
#include <cstdint>

namespace systole::detail {

using Address = std::uintptr_t;

/// Holds any product of two Index values.
using WideIndex = __int128;

inline Address addressOf(const void *pointer) { return reinterpret_cast<Address>(pointer); }

inline char *byteAt(Address base, Index offset) {
  return reinterpret_cast<char *>(base + static_cast<Address>(offset)); // NOLINT(performance-no-int-to-ptr)
}

/// The bytes [begin, end), counted from an array's pointer.
struct Interval {
  Index begin = 0, end = 0;

  bool empty() const { return begin >= end; }
  Index size() const { return end - begin; }
  bool contains(Interval other) const { return other.empty() || (begin <= other.begin && other.end <= end); }
};

inline Interval intersection(Interval a, Interval b) { return {std::max(a.begin, b.begin), std::min(a.end, b.end)}; }

/// The same bytes, counted from address zero.
inline Interval addressesOf(Address base, Interval bytes) {
  return {static_cast<Index>(base + bytes.begin), static_cast<Index>(base + bytes.end)};
}

inline Interval hull(Interval a, Interval b) {
  if (a.empty() || b.empty())
    return a.empty() ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

} // namespace systole::detail
