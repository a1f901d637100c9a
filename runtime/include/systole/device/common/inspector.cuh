// A survey kernel makes a nest's loads, but not its stores, to find out which part of an array the
// data leads it to. A load outside what is on the device so far is noted instead of made; the runtime
// then fetches more, and runs the survey again.
#pragma once

#include <systole/device/common/cells.cuh>

#include <limits.h>

namespace systole {

constexpr unsigned kSurveyBlock = 256;

template <int Axes> dim3 surveyGrid(const Cells<Axes> &cells) {
  constexpr Index kMaxBlocks = 1024; // Few threads, so that few atomics meet.
  return dim3(blockCount(min(divideUp(cells.count(), kSurveyBlock), kMaxBlocks)));
}

/// For a load that the source may never make. See Array::loadable.
template <class T> __device__ __forceinline__ bool isLoadable(Extent extent, Index bytes) {
  return extent.begin <= bytes && bytes <= extent.end - static_cast<Index>(sizeof(T));
}

/// The same for an `int` subscript, which leaves one subtraction and one comparison in a loop.
template <class T> __device__ __forceinline__ bool hasElement(Extent extent, int element) {
  constexpr Index kSize = sizeof(T);
  const Index first = max(extent.begin / kSize + (extent.begin % kSize > 0), INT32_MIN);
  const Index last = min(extent.end / kSize - (extent.end % kSize < 0) - 1, INT32_MAX);
  return (first <= last) &
         (static_cast<unsigned>(element) - static_cast<unsigned>(first) <= static_cast<unsigned>(last - first));
}

/// A survey computes a value only for the loads on the way to it.
template <class T> __device__ void discard(T) {}

/// One thread's view of a surveyed array.
class Surveyor {
public:
  __device__ explicit Surveyor(const Probe &probe) : probe_(probe) {}
  Surveyor(const Surveyor &) = delete;
  Surveyor &operator=(const Surveyor &) = delete;

  __device__ ~Surveyor() {
    if (missed_.begin < missed_.end)
      atomicMin(&probe_.missed->begin, missed_.begin), atomicMax(&probe_.missed->end, missed_.end);
  }

  /// A value that `steers` later loads leaves the cell `lost` if it is missed: it would go on to wrong places.
  template <class T> __device__ T read(bool happens, Index bytes, bool steers, bool &lost) {
    if (!happens || lost)
      return T();
    const Index end = bytes + static_cast<Index>(sizeof(T));
    if (bytes >= probe_.present.begin && end <= probe_.present.end)
      return steers ? *reinterpret_cast<const T *>(probe_.array + bytes) : T();
    missed_ = {min(missed_.begin, bytes), max(missed_.end, end)};
    lost = steers;
    return T();
  }

private:
  Probe probe_;
  Extent missed_ = {LLONG_MAX, LLONG_MIN};
};

} // namespace systole
