// A tile that stands still: a patch, on which the source's own statements run, with each thread's cells in registers.
//
// Only the cells that other threads read also go to shared memory. Each thread has an odd number of columns, so that
// the lanes of a warp meet in no bank.
#pragma once

#include <systole/device/stencil/overlapping.cuh>
#include <systole/device/stencil/stationary.cuh>

namespace systole {

/// The cells of a thread along each axis. A place counts from its first cell, in the tile's shared memory.
template <int... Sides> struct OwnCells {
  static constexpr int kAxes = sizeof...(Sides), kCount = (Sides * ...);

  SYSTOLE_INLINE static constexpr int along(int axis) {
    int cells = 1, i = 0;
    ((cells = i++ == axis ? Sides : cells), ...);
    return cells;
  }
  SYSTOLE_INLINE static constexpr int sideOfTile(int axis) { return along(axis) * stationaryThreads(kAxes, axis); }
  SYSTOLE_INLINE static constexpr int pitch(int axis) {
    return axis == 0 ? 1 : axis == 1 ? sideOfTile(0) : sideOfTile(0) * sideOfTile(1);
  }
  SYSTOLE_INLINE static constexpr int coordinateOf(int place, int axis) {
    return axis >= kAxes ? 0 : axis + 1 == kAxes ? place / pitch(axis) : place / pitch(axis) % sideOfTile(axis);
  }
  /// Which of the thread's cells is there, or -1.
  SYSTOLE_INLINE static constexpr int numberOf(int place) {
    const int x = coordinateOf(place, 0), y = coordinateOf(place, 1), z = coordinateOf(place, 2);
    return place >= 0 && x < along(0) && y < along(1) && z < along(2) ? (z * along(1) + y) * along(0) + x : -1;
  }
  SYSTOLE_INLINE static constexpr int placeOf(int number) {
    return number % along(0) + number / along(0) % along(1) * pitch(1) + number / (along(0) * along(1)) * pitch(2);
  }
};

/// A box of a thread's cells, with a bit for each along each axis.
template <int Axes> struct OwnMask {
  unsigned along[Axes];
};

template <class Own, unsigned Wraps = 0> class StationaryTile;

/// Once loops are unrolled, each place that it is given must be a constant. Other reads go to `shared`.
template <class T, class Own> struct StationaryField {
  T own[Own::kCount] = {};
  T *shared;
  Cone<Own::kAxes> reach; // of the reads; by default, all cells go to shared memory

  template <unsigned Wraps>
  __device__ __forceinline__ StationaryField(StationaryTile<Own, Wraps> &tile,
                                             const Cone<Own::kAxes> &reach = {{Own::kCount}, {}})
      : shared(tile.template allocate<T>()), reach(reach) {}

  __device__ __forceinline__ T operator[](int place) const {
    const int number = Own::numberOf(place);
    return number >= 0 ? own[number] : shared[place];
  }

  __device__ __forceinline__ void set(int place, T value, bool isStored = true) {
    T &cell = own[Own::numberOf(place)];
    cell = isStored ? value : cell;
    bool isReadByOthers = false;
#pragma unroll
    for (int axis = 0; axis < Own::kAxes; ++axis) {
      const int at = Own::coordinateOf(place, axis);
      isReadByOthers |= at < reach.after[axis] || at >= Own::along(axis) - reach.before[axis];
    }
    if (isReadByOthers && isStored)
      shared[place] = cell;
  }

  __device__ __forceinline__ void fetch() {
#pragma unroll
    for (int number = 0; number < Own::kCount; ++number)
      own[number] = shared[Own::placeOf(number)];
  }
  __device__ __forceinline__ void flush() const {
#pragma unroll
    for (int number = 0; number < Own::kCount; ++number)
      shared[Own::placeOf(number)] = own[number];
  }
};

template <class T, class Own, class... Others>
__device__ __forceinline__ void rotateBuffers(StationaryField<T, Own> &first, Others &...others) {
  const StationaryField<T, Own> oldest = first;
  StationaryField<T, Own> *last = &first;
  ((*last = others, last = &others), ...);
  *last = oldest;
}

/// Bit a of `Wraps` is for axis a, as in a Patch.
template <class Own, unsigned Wraps> class StationaryTile {
  static constexpr int Axes = Own::kAxes;

public:
  int pitch[Axes];

  __device__ __forceinline__ explicit StationaryTile(const Stationary<Axes> &tiling) : tiling_(tiling) {
    unsigned block = blockIdx.x, thread = threadIdx.x;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis) {
      const unsigned count = tiling.counts[axis], place = axis + 1 < Axes ? block % count : block;
      const int before = tiling.halo.before[axis], stride = tiling.strides[axis];
      const int corner = static_cast<int>(place) * stride - (wraps(axis) ? before : 0);
      const int first = static_cast<int>(thread % stationaryThreads(Axes, axis)) * Own::along(axis);
      block /= count, thread /= stationaryThreads(Axes, axis);
      pitch[axis] = Own::pitch(axis);
      first_[axis] = first;
      corner_[axis] = corner;
      at_[axis] = inPeriod(axis, corner + first);
      storedFirst_[axis] = (place == 0 && !wraps(axis) ? 0 : before) - first;
      storedEnd_[axis] = (place + 1 == count ? sizeOf(axis) - corner : before + stride) - first;
    }
  }

  /// The thread's first cell in a new field.
  template <class T> __device__ __forceinline__ T *allocate() {
    T *field = reinterpret_cast<T *>(sharedMemory() + bytes_) + kStationaryMargin;
    bytes_ += (Own::kCount * kStationaryThreads + 2 * kStationaryMargin) * static_cast<int>(sizeof(T));
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis)
      field += first_[axis] * Own::pitch(axis);
    return field;
  }

  /// Starts to fill a field's shared memory, as Patch::load does.
  template <class T>
  __device__ __forceinline__ void load(const StationaryField<T, Own> &field, const T *array, const Cell<Axes> &strides,
                                       Span span, const Cells<Axes> &overwritten = {}) const {
    inArrayOrder(tiling_.halo, tiling_.whole.touched, overwritten, strides, [&](int place, Index offset) {
      const T *from = array + offset;
      if (reinterpret_cast<const char *>(from) >= span.begin && reinterpret_cast<const char *>(from + 1) <= span.end)
        startCopy(field.shared + place, from);
    });
  }
  /// From a field's shared memory.
  template <class T>
  __device__ __forceinline__ void store(const StationaryField<T, Own> &field, T *array, const Cell<Axes> &strides,
                                        const Cells<Axes> &written) const {
    inArrayOrder({}, written, {}, strides, [&](int place, Index offset) { array[offset] = field.shared[place]; });
  }

  __device__ __forceinline__ OwnMask<Axes> maskOf(const Cells<Axes> &domain) const {
    OwnMask<Axes> mask;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis) {
      const Side side = inGrid(domain, axis);
      const int first = static_cast<int>(side.first) - at_[axis], end = static_cast<int>(side.end) - at_[axis];
      mask.along[axis] = opaque(between(axis, first, end) |
                                (wraps(axis) ? between(axis, first + sizeOf(axis), end + sizeOf(axis)) : 0));
    }
    return mask;
  }

  /// As Patch::each.
  template <class Body>
  __device__ __forceinline__ void each(OwnMask<Axes> domain, int step, const Cone<Axes> &later, Body body) const {
    run<false>(domain, neededIn(step, later), body);
  }
  template <class Body> __device__ __forceinline__ void each(OwnMask<Axes> domain, int step, Body body) const {
    each(domain, step, {}, body);
  }
  /// The same on all columns of the rows that have such a cell. The body is also told whether it has one.
  template <class Body>
  __device__ __forceinline__ void eachOfRows(OwnMask<Axes> domain, int step, const Cone<Axes> &later, Body body) const {
    run<true>(domain, neededIn(step, later), body);
  }
  template <class Body> __device__ __forceinline__ void eachOfRows(OwnMask<Axes> domain, int step, Body body) const {
    eachOfRows(domain, step, {}, body);
  }
  template <class Body> __device__ __forceinline__ void eachOwn(OwnMask<Axes> domain, Body body) const {
    run<false>(domain, {}, body);
  }

private:
  SYSTOLE_INLINE static constexpr bool wraps(int axis) { return (Wraps >> axis & 1) != 0; }
  __device__ __forceinline__ int sizeOf(int axis) const {
    const Side side = tiling_.whole.touched.sides[axis];
    return static_cast<int>(side.end - side.first);
  }
  __device__ __forceinline__ int inPeriod(int axis, int at) const {
    if (!wraps(axis) || static_cast<unsigned>(at) < static_cast<unsigned>(sizeOf(axis)))
      return at;
    const int rest = at % sizeOf(axis);
    return rest < 0 ? rest + sizeOf(axis) : rest;
  }
  /// Counted from the grid's corner, as all coordinates here are.
  __device__ __forceinline__ Side inGrid(const Cells<Axes> &cells, int axis) const {
    const Side all = tiling_.whole.touched.sides[axis], side = cells.sides[axis];
    return {min(max(side.first, all.first), all.end) - all.first, min(max(side.end, all.first), all.end) - all.first};
  }
  __device__ __forceinline__ static unsigned between(int axis, int first, int end) {
    const auto before = [&](int cell) { return (1U << min(max(cell, 0), Own::along(axis))) - 1; };
    return before(end) & ~before(first);
  }

  /// nvcc would otherwise spell a test and its opposite in two ways, and work both out again for each row.
  __device__ __forceinline__ static bool has(const OwnMask<Axes> &mask, int axis, int cell) {
    return opaque(mask.along[axis % Axes] & 1U << cell) != 0;
  }

  __device__ __forceinline__ Cone<Axes> neededIn(int step, const Cone<Axes> &later) const {
    const RimShape<Axes> &reach = tiling_.whole.reach;
    return reach.step.repeated(tiling_.steps - 1 - step, reach.walls.repeated(1, later));
  }

  /// Runs `body(place, coordinates...)` on the cells of `mask` that lie within `cone` of those that the tile stores.
  template <bool WholeRows, class Body>
  __device__ __forceinline__ void run(OwnMask<Axes> mask, const Cone<Axes> &cone, Body body) const {
    bool any = true;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis)
      any &= mask.along[axis] != 0;
    if (!WholeRows && !any) // Most threads pass a wall by.
      return;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis)
      mask.along[axis] &= between(axis, storedFirst_[axis] - cone.before[axis], storedEnd_[axis] + cone.after[axis]);
    bool columns[Own::along(0)];
#pragma unroll
    for (int x = 0; x < Own::along(0); ++x)
      columns[x] = has(mask, 0, x);
#pragma unroll
    for (int row = 0; row < Own::kCount / Own::along(0); ++row) {
      const int y = row % Own::along(1), z = row / Own::along(1);
      if ((Axes > 1 && !has(mask, 1, y)) || (Axes > 2 && !has(mask, 2, z)))
        continue;
#pragma unroll
      for (int x = 0; x < Own::along(0); ++x) {
        const int place = Own::placeOf(row * Own::along(0) + x);
        const bool isStored = columns[x];
        const auto visit = [&](auto... coordinates) {
          if constexpr (WholeRows)
            body(place, coordinates..., isStored);
          else if (isStored)
            body(place, coordinates...);
        };
        if constexpr (Axes == 1)
          visit(coordinate(0, x));
        else if constexpr (Axes == 2)
          visit(coordinate(0, x), coordinate(1, y));
        else
          visit(coordinate(0, x), coordinate(1, y), coordinate(2, z));
      }
    }
  }

  __device__ __forceinline__ Index coordinate(int axis, int cell) const {
    const int at = at_[axis] + cell;
    return tiling_.whole.touched.sides[axis].first + (wraps(axis) && at >= sizeOf(axis) ? at - sizeOf(axis) : at);
  }

  /// Runs `body(place, offset)` on the cells of `cells` but not of `but` that lie within `cone` of those that the tile
  /// stores. Neighbouring lanes take neighbouring cells of the thread's own rows.
  template <class Body>
  __device__ __forceinline__ void inArrayOrder(const Cone<Axes> &cone, const Cells<Axes> &cells, const Cells<Axes> &but,
                                               const Cell<Axes> &strides, Body body) const {
    struct Part {
      bool isWanted, isExcepted;
      Index offset;
    };
    const auto partOf = [&](int axis, int cell) {
      const int at = inPeriod(axis, corner_[axis] + first_[axis] + cell);
      const Index coordinate = tiling_.whole.touched.sides[axis].first + at;
      const auto holds = [&](const Cells<Axes> &box) {
        return coordinate >= box.sides[axis].first && coordinate < box.sides[axis].end;
      };
      return Part{cell >= storedFirst_[axis] - cone.before[axis] && cell < storedEnd_[axis] + cone.after[axis] &&
                      holds(cells),
                  holds(but), coordinate * strides.at[axis]};
    };
    const int firstColumn = first_[0] / Own::along(0) - first_[0];
    Part columns[Own::along(0)];
#pragma unroll
    for (int x = 0; x < Own::along(0); ++x)
      columns[x] = partOf(0, firstColumn + x * stationaryThreads(Axes, 0));
#pragma unroll 1
    for (int number = 0; number < Own::kCount / Own::along(0); ++number) {
      Part row = {true, true, 0};
      int place = firstColumn;
#pragma unroll
      for (int axis = 1; axis < Axes; ++axis) {
        const int cell = axis == 1 ? number % Own::along(1) : number / Own::along(1);
        const Part part = partOf(axis, cell);
        row = {row.isWanted && part.isWanted, row.isExcepted && part.isExcepted, row.offset + part.offset};
        place += cell * Own::pitch(axis);
      }
#pragma unroll
      for (int x = 0; x < Own::along(0); ++x)
        if (row.isWanted && columns[x].isWanted && !(row.isExcepted && columns[x].isExcepted))
          body(place + x * stationaryThreads(Axes, 0), row.offset + columns[x].offset);
    }
  }

  const Stationary<Axes> &tiling_;
  int corner_[Axes];                        // of the tile in the grid, before it wraps
  int first_[Axes], at_[Axes];              // the thread's first cell in the tile, and in the grid
  int storedFirst_[Axes], storedEnd_[Axes]; // counted from that cell
  int bytes_ = 0;
};

} // namespace systole
