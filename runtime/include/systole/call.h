// The host half of a region: what a generated launcher uses to describe the memory that its loops
// touch, check it, move it and launch kernels. A Call lives on the launcher's stack, so calls
// share no state.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <initializer_list>

namespace systole {

using Index = std::int64_t;

/// The subscripts first..last, both included, of one dimension. `stride` is in bytes, and may be
/// zero or negative. Dimensions come in any order.
struct Range {
  Index first, last, stride;
};

/// A box of elements. With no ranges it is the element at the array's pointer; with an empty range, nothing.
using Box = std::initializer_list<Range>;

/// Bytes [begin, end) of an array on the device: all that a kernel may load from it.
struct Span {
  const char *begin, *end;
};

/// Filled by a survey kernel with atomicMin and atomicMax: the bytes [begin, end) read, counted
/// from the array's pointer. It starts with begin > end.
struct Extent {
  long long begin, end;
};

/// Elements of a small read-only array, passed as a kernel argument.
template <class T, int N> struct Table {
  T values[N];     // from host memory; elements that the loop does not read are zero
  const T *device; // or, if not null, where values[0] would lie in device memory
  int begin, end;  // the part of `values` that the loop reads
};

class Call;

/// One pointer of a region, with the elements that the region touches through it.
class Array {
public:
  enum Kind { Grid, Weights }; // Weights are never copied to the device: see table().

  /// `elementBytes` is the size of each element of the boxes below.
  Array(Call &call, const char *name, const void *pointer, Index elementBytes, Kind kind = Grid);

  /// The loop reads the first and the last byte of this box, and maybe those between.
  void reads(Box box);
  /// The data decides which part of this box is read; a survey finds out where that matters.
  void mayRead(Box box);
  void mayReadAnywhere();
  /// The loop writes every element of this box.
  void writes(Box box);
  /// The loop writes some elements of this box, and the others keep their values.
  void mayWrite(Box box);
  /// Fails the call unless different subscripts in this box name different elements.
  void requireDistinct(Box box);

  // After Call::begin:
  template <class T> T *device() const; // the device's counterpart of `pointer`
  Span span() const;                    // the hull of reads(), writes(), mayWrite() and the last survey
  bool onHost() const;
  template <class T, int N> Table<T, N> table(Index firstElement) const;
  /// True if mayRead() reaches past span() and either the array is in host memory or what it may
  /// read could overlap something written.
  bool needsSurvey() const;
};

class Call {
public:
  Call(const char *file, int line);

  /// Reads a value that does not change in the region, such as `image->width`, `offset` bytes after
  /// `object`, which may be in host or device memory. A null `object` gives zero, since the loop may
  /// never have reached the read. The call fails if the region writes those bytes.
  template <class T> T load(const char *name, const void *object, Index offset);

  /// Fails the call, for this reason, unless `holds`.
  void require(bool holds, const char *reason);
  /// Fails the call unless every sum of subscript * stride in `box` lies in [least, most].
  void requireWithin(Box box, Index least, Index most, const char *reason);
  /// Each cell reads only itself from `input` before it writes `output`, so the two may be one array.
  void allowInPlace(const Array &output, const Array &input);

  /// Runs the checks and copies host arrays in. False means that the original loop must run: the
  /// warning has been given. A failed check on device memory goes to the error handler.
  bool begin();

  /// Launches on the thread's stream, unless the grid is empty. `mapping` is for the trace.
  template <class... Parameters, class... Arguments>
  void launch(const char *mapping, void (*kernel)(Parameters...), dim3 grid, dim3 block, const Arguments &...arguments);

  /// A survey is: beginSurvey, a launch that fills the Extent, endSurvey. The last checks what was
  /// found for overlap and copies it in, which changes device() and span(); false is as for begin().
  /// Only arrays that the region never writes are surveyed, once before each kernel that reads them.
  Extent *beginSurvey();
  bool endSurvey(Array &array);

  /// Copies written boxes out, and waits unless every array is in device memory.
  void finish();
};

} // namespace systole
