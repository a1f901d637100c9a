// The host half of a region: what a generated launcher uses to describe the memory that its loops
// touch, check it, move it and launch kernels. A Call lives on the launcher's stack, so calls
// share no state.
#pragma once

#include <systole/launch.h>
#include <systole/runtime.h>

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <type_traits>

namespace systole {

using Index = std::int64_t;

/// The subscripts first..last, both included, of one dimension. `stride` is in bytes, and may be
/// zero or negative. Dimensions come in any order.
struct Range {
  Index first, last, stride;
};

/// A box of elements. With no ranges it is the element at the array's pointer; with an empty range, nothing.
using Box = std::initializer_list<Range>;

/// What one access touches as its nest's loops run, counted from `origin` in bytes. It has a range for each loop.
struct Walk {
  Index origin;
  Box box;
};

/// Of cells, around those that a rank owns.
struct Layers {
  Index before, after;
};

/// Bytes [begin, end) of an array on the device: all that a kernel may load from it.
struct Span {
  const char *begin, *end;
};

/// The bytes [begin, end), counted from an array's pointer.
struct Extent {
  long long begin, end;
};

/// A survey kernel's view of an array: what it may load, and where it notes the loads that it could not make.
struct Probe {
  const char *array;
  Extent present;
  Extent *missed;
};

/// Elements of a small read-only array, passed as a kernel argument.
template <class T, int N> struct Table {
  T values[N];     // from host memory; elements that the loop does not read are zero
  const T *device; // or, if not null, where values[0] would lie in device memory
  int begin, end;  // the part of `values` that the loop reads
};

class Array;

/// Where an array's contents were at one moment.
struct View {
  void *pointer;
  Span bytes;
  const Array *array;
  template <class T> T *device() const { return static_cast<T *>(pointer); }
  Span span() const { return bytes; }
  Extent loadable() const;
};

/// What an array or a variable holds. Only SYSTOLE_VERIFY needs more than its size.
struct Element {
  enum Kind : std::uint8_t { Unsigned, Signed, Real, ShortFloat }; // The last is a bfloat16.
  Index bytes;
  Kind kind;
  Element(Index bytes = 0, Kind kind = Unsigned) : bytes(bytes), kind(kind) {}
  bool isReal() const { return kind >= Real; }
  template <class T> static Element of() {
    return {sizeof(T), std::is_floating_point_v<T> || std::is_class_v<T> ? Real // __half is a class
                       : std::is_signed_v<T>                             ? Signed
                                                                         : Unsigned};
  }
};

/// A scalar of any type, to be compared with others.
struct Bits {
  std::uint64_t bits = 0;
  template <class T> Bits(const T &value) {
    static_assert(sizeof value <= sizeof bits);
    std::memcpy(&bits, static_cast<const void *>(&value), sizeof value);
  }
};

/// How far the kernels' results may be from the original loop's: not at all, by the rounding of single operations, or
/// by that of regrouped sums.
enum class Rounding : std::uint8_t { Exact, Close, Regrouped };

class Call;
class Leg;
class ResultLog;
template <class Again> struct Replay;

// Defined out of sight, which spares every generated file the standard containers' compile time.
namespace detail {
struct ArrayState;
struct CallState;
} // namespace detail

/// One pointer of a region, with the elements that the region touches through it.
class Array {
public:
  enum Kind : std::uint8_t {
    Grid,
    Weights,  // never copied to the device: see table()
    Scratch,  // never copied back
    Unused,   // only checked: it stays in the kernel's registers
    Temporary // exists only on the device, for the length of the call; its pointer is null
  };

  Array(Call &call, const char *name, const void *pointer, Element element, Kind kind = Grid);
  /// A Temporary whose subscript zero lies `offset` bytes into another, so that the rows of several may take turns.
  Array(Call &call, const char *name, const Array &block, Index offset, Element element);
  /// After Call::begin: the marks of another array, which have its shape. An element with a bit set there is copied
  /// back from a data scope even if its value has not changed.
  Array(const char *name, const Array &marked);

  /// The loop touches no byte at or past this one, whatever the boxes that follow say.
  void endsAt(Index bytes);
  /// The loop reads the first and the last byte of this box, and maybe those between.
  void reads(Box box);
  /// The loop reads some of this box. If each dimension's stride steps over all that follow it, reads() names the first
  /// and the last of that. Otherwise this is speculates().
  void readsWithin(Box box);
  /// Kernels read this box, of which the loop may read only some. The rest need not exist.
  void speculates(Box box);
  /// The data decides which part of this box is read; a survey finds out where that matters.
  void mayRead(Box box);
  void mayReadAnywhere();
  /// The pointer is to the start of an object of this size, so no data can lead the loop outside that.
  void holds(Index bytes);
  /// Fails the call if the array needs a survey, for which this plan has no place.
  void refusesSurvey();
  /// The loop writes every element of this box.
  void writes(Box box);
  /// The loop writes some elements of this box, and the others are left alone. They need not exist.
  void mayWrite(Box box);
  /// The data decides which elements the loop writes, and a survey finds out. It comes with mayReadAnywhere().
  void scatters();
  /// Fails the call if a data scope holds the array, since no kernel marks its stores.
  void refusesDataScope();
  /// Fails the call unless different subscripts in this box name different elements.
  void requireDistinct(Box box);

  // After Call::begin:
  template <class T> T *device() const; // the device's counterpart of `pointer`
  Span span() const;                    // the hull of reads(), writes(), mayWrite() and what surveys found
  Span readSpan() const;                // what a kernel may read ahead: not what only mayWrite() adds
  Extent loadable() const;              // holds all that the loop reads, and nothing that a load could fault on
  Extent held() const;                  // the same, once no survey is to come
  bool isPrivate() const;               // only this thread's kernels can reach device()
  bool onHost() const;                  // with no resident copy
  template <class T, int N> Table<T, N> table(Index firstElement) const;
  View view() const { return {deviceAddress(), span(), this}; }
  /// Where a kernel must write the array's new contents, which device() gives from then on. If the kernel `reads` the
  /// old ones, that is a second copy of the array, until Call::settle.
  template <class T> T *replace(bool reads) { return static_cast<T *>(replaceBytes(reads)); }
  /// Takes room for a second array of its shape, with no contents. False if the device has none.
  bool reserveAside();
  template <class T> T *aside() const { return static_cast<T *>(asideAddress()); }
  Probe probe() const; // during a survey

private:
  friend class Call;
  friend class Rounds;

  struct TablePart {
    const void *device;
    int begin, end;
  };

  void *deviceAddress() const;
  void *asideAddress() const;
  void *replaceBytes(bool reads);
  TablePart fillTable(void *values, Index valueBytes, int count, Index firstElement) const;

  detail::CallState *call_;
  detail::ArrayState *state_; // owned by the call
};

/// Arrays that take each other's roles from one step to the next.
template <int N> struct Ring {
  Array *arrays[N];
  int turns = 0;

  Array &operator[](int role) const { return *arrays[(role + turns) % N]; }
  void turn(int steps) { turns = (turns + steps) % N; }
  /// For the array that has `role` after `steps` more steps. Bit i of `read` says whether a kernel reads role i now.
  template <class T> T *replace(int role, int steps, unsigned read) const {
    return (*this)[role + steps].template replace<T>((read >> (role + steps) % N & 1) != 0);
  }
};

class Call {
public:
  Call(const char *file, int line, Rounding rounding = Rounding::Exact);
  Call(const Call &) = delete;
  Call &operator=(const Call &) = delete;
  ~Call();

  /// Reads a value that does not change in the region, such as `image->width`, `offset` bytes after
  /// `object`, which may be in host or device memory. Unless it `isCertain` that the loop reaches the read, the object
  /// need not exist. A null one gives zero. The call fails if the region writes those bytes.
  template <class T> T load(const char *name, const void *object, Index offset, bool isCertain = true);

  /// The same for several bytes, which are left alone where they do not exist.
  void loadBlock(const char *name, const void *object, Index offset, void *block, Index bytes) {
    loadBytes(name, object, offset, block, bytes, false);
  }

  /// Has finish() give a variable outside the region, in host or device memory, the value that `value` then holds.
  /// The call fails if the region reaches the variable by another name too. If it `wasLoaded` by its own, the loop may
  /// never have assigned it, so it is stored to only if its value has changed.
  template <class T> void handBack(const char *name, void *variable, const T &value, bool wasLoaded = false) {
    handBackBytes(name, variable, static_cast<const void *>(&value), Element::of<T>(), wasLoaded);
  }

  /// The same, for an element that the kernels leave `offset` bytes into a Temporary array. All those that go to the
  /// host travel in one copy, which finish() waits for.
  void handBack(const char *name, void *variable, const Array &temporary, Index offset, Element element,
                bool wasLoaded = false);

  /// Fails the call, for this reason, unless `holds`.
  void require(bool holds, const char *reason);
  /// For a region that rounds: a GPU does so only to the nearest.
  void requireRoundingToNearest();
  /// Fails the call unless every sum of subscript * stride in `box` lies in [least, most].
  void requireWithin(Box box, Index min, Index max, const char *reason);
  /// Fails the call if two cells of one nest may touch the same element of an array, and one of them writes it.
  /// The last `serialLoops` run within a cell.
  void requireIndependent(const char *name, Index bytes, int serialLoops, std::initializer_list<Walk> writes,
                          std::initializer_list<Walk> reads);
  /// Each cell reads only itself from `input` before it writes `output`, at the same subscript. So the two may be
  /// one array, with equal pointers and element sizes.
  void allowInPlace(const Array &output, const Array &input);

  /// For a region that is one step of a loop on the host: how many steps to make. It is one, unless the runtime is
  /// calling the launcher again. `next` is what the following step would have for `now`. If passes keep their steps'
  /// results, a call of `ahead` steps makes one pass, and may come after `warmUp` single steps.
  template <class Again>
  int steps(const Replay<Again> &replay, std::initializer_list<Bits> now, std::initializer_list<Bits> next,
            int ahead = 0, int warmUp = 0);
  /// An array of what this value is in each of those steps.
  template <class T> const void *series(T value) { return seriesOf(value, sizeof value); }
  /// For such a step between exchanges of ghost cells, if it treats all cells alike. The first three give what they are
  /// told, or that of a strip of deep halos. An array has layers for each axis, or none if it is not read, or written.
  void *gridArray(void *array, const void *next, Index cellBytes, std::initializer_list<Layers> read,
                  std::initializer_list<Layers> written);
  Index gridEnd(int axis, Index first, Index end);
  Index gridExtent(int axis, Index extent);
  /// All else that its results depend on.
  void needsOnAllRanks(std::initializer_list<Bits> values);
  /// After begin(): whether to launch nothing, since the step has been put off.
  bool isPostponed() const;
  /// Whether to stop after one pass, by finishAhead(), or before any single step, since the host has not asked for
  /// them.
  bool looksAhead() const;
  bool finishAhead(const ResultLog &log);

  /// Runs the checks and copies host arrays in. False means that the original loop must run: the
  /// warning has been given. A failed check on device memory goes to the error handler.
  bool begin();
  /// The same for a plan that has another after it. If a check fails, the call only forgets its arrays and live-outs.
  bool tryToBegin();

  /// Launches on the thread's stream, unless the grid is empty. `name` is "FILE:LINE MAPPING", or "FILE:LINE fused
  /// MAPPING": profilers see an NVTX range of the former, and the trace has the words.
  template <class... Parameters, class... Arguments>
  SYSTOLE_OWN_COPY void launch(const char *name, void (*kernel)(Parameters...), dim3 grid, Block block,
                               const Arguments &...arguments);

  /// Finds out what the next kernel will read of these arrays, where the data decides that and the array must be
  /// copied or could overlap an output. While it returns true, launch a kernel that fills each array's probe().
  /// Each round may change device() and span(). If it `findsStores`, those are the places of a scatter.
  bool survey(std::initializer_list<const Array *> arrays, bool findsStores);
  /// Whether a survey has failed the call, as begin() can.
  bool failed() const;

  /// Whether the host can wait for a kernel's result, which it cannot while a graph is captured.
  bool mayWait() const;

  /// Whether any array may be in a data scope.
  bool inDataScope() const;
  /// Whether to launch the kernel that sets these arrays' marks, and then call endMarks(). `marker` stands for that
  /// kernel. It is not needed outside a data scope, or if it has left its marks for the same inputs and scalars.
  bool needsMarks(const void *marker, std::initializer_list<const Array *> marked,
                  std::initializer_list<const Array *> inputs, std::initializer_list<Bits> scalars);
  void endMarks();

  /// Ends a run of kernels that replace arrays: each is where it was before.
  void settle();

  /// Copies written boxes out, and waits unless every array is in device memory or resident. Weights in host memory
  /// need no wait: they have left as kernel arguments. False means that the original loop must run too, to be compared.
  bool finish();

private:
  friend class Array;
  friend class Leg;
  friend class RowTable;
  friend class Workspace;

  struct Closure {
    Bits launcher;
    int (*invoke)(const void *);
    const void *bytes;
    size_t size;
  };
  int countSteps(Closure again, std::initializer_list<Bits> now, std::initializer_list<Bits> next, int ahead,
                 int warmUp);
  const void *seriesOf(Bits value, Index bytes);
  void loadBytes(const char *name, const void *object, Index offset, void *value, Index bytes, bool isCertain);
  void handBackBytes(const char *name, void *variable, const void *value, Element element, bool wasLoaded);
  void recordLaunch(const char *name, dim3 grid, dim3 block, cudaError_t status);

  alignas(std::max_align_t) unsigned char storage_[8192]; // holds the state, so that a call need not use the heap
  detail::CallState *state_;
};

/// Device memory for a call's kernels, aligned to 256 bytes. Workspaces end in stack order, and may do so while kernels
/// that were launched with them are still to run.
class Workspace {
public:
  /// `zeroed` clears it, in the stream's order.
  Workspace(Call &call, Index bytes, bool zeroed);
  Workspace(const Workspace &) = delete;
  Workspace &operator=(const Workspace &) = delete;
  ~Workspace();

  template <class T> T *device() const { return static_cast<T *>(memory_); }
  /// Waits for the kernels so far.
  int firstInt() const;

private:
  detail::CallState *call_;
  void *memory_;
};

inline Extent View::loadable() const { return array->loadable(); }

template <class T> T *Array::device() const { return static_cast<T *>(deviceAddress()); }

template <class T, int N> Table<T, N> Array::table(Index firstElement) const {
  Table<T, N> result{};
  const TablePart part = fillTable(result.values, sizeof(T), N, firstElement);
  result.device = static_cast<const T *>(part.device);
  result.begin = part.begin;
  result.end = part.end;
  return result;
}

template <class T> T Call::load(const char *name, const void *object, Index offset, bool isCertain) {
  T value{};
  loadBytes(name, object, offset, static_cast<void *>(&value), sizeof(T), isCertain);
  return value;
}

template <class... Parameters, class... Arguments>
void Call::launch(const char *name, void (*kernel)(Parameters...), dim3 grid, Block block,
                  const Arguments &...arguments) {
  if (grid.x == 0 || grid.y == 0 || grid.z == 0)
    return;
  const detail::LaunchRange range(name);
  recordLaunch(name, grid, block.threads, detail::Launcher<Parameters...>::launch(kernel, grid, block, arguments...));
}

} // namespace systole
