// A tile that stands still: a patch, on which the source's own statements run, with each thread's cells in registers.
//
// Only the cells that other threads read also go to shared memory. Each thread has an odd number of columns, so that
// the lanes of a warp meet in no bank.
#pragma once

#include <systole/device/common/early_start.cuh>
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

/// A box of a thread's cells.
template <int Axes> struct OwnMask {
  unsigned along[Axes]; // a bit for each along each axis
  unsigned cells;       // a bit for each, by its number
};

template <class Own, int Margin, unsigned Wraps = 0> class StationaryTile;

/// Once loops are unrolled, each place that it is given must be a constant. Other reads go to `shared`.
template <class T, class Own> struct StationaryField {
  T own[Own::kCount] = {};
  T *shared;
  Cone<Own::kAxes> reach; // of the reads; by default, all cells go to shared memory

  template <int Margin, unsigned Wraps>
  __device__ __forceinline__ StationaryField(StationaryTile<Own, Margin, Wraps> &tile,
                                             const Cone<Own::kAxes> &reach = {{Own::kCount}, {}})
      : shared(tile.template allocate<T>()), reach(reach) {}

  __device__ __forceinline__ T operator[](int place) const {
    const int number = Own::numberOf(place);
    return number >= 0 ? own[number] : shared[place];
  }

  __device__ __forceinline__ void set(int place, T value, bool isInside = true) {
    T &cell = own[Own::numberOf(place)];
    cell = isInside ? value : cell;
    bool isReadByOthers = false;
#pragma unroll
    for (int axis = 0; axis < Own::kAxes; ++axis) {
      const int at = Own::coordinateOf(place, axis);
      isReadByOthers |= at < reach.after[axis] || at >= Own::along(axis) - reach.before[axis];
    }
    if (isReadByOthers)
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

/// `Margin` is as in a StationaryGrid, and `Wraps` as in a Patch.
template <class Own, int Margin, unsigned Wraps> class StationaryTile {
  static constexpr int Axes = Own::kAxes, kRows = Own::kCount / Own::along(0);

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
    constexpr int kMargin = Margin * (1 + (Axes > 1 ? Own::pitch(1) : 0) + (Axes > 2 ? Own::pitch(2) : 0));
    T *field = reinterpret_cast<T *>(sharedMemory() + bytes_) + kMargin;
    bytes_ += paddedCells(Own::kCount * kStationaryThreads + 2 * kMargin) * static_cast<int>(sizeof(T));
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis)
      field += first_[axis] * Own::pitch(axis);
    return field;
  }

  /// Starts to fill a field's shared memory, as Patch::load does.
  template <class T>
  __device__ __forceinline__ void load(const StationaryField<T, Own> &field, const T *array, const Cell<Axes> &strides,
                                       Span span, const GridCells<Axes> &overwritten = {}) const {
    const auto first = reinterpret_cast<const T *>(span.begin), end = reinterpret_cast<const T *>(span.end);
    inArrayOrder(tiling_.halo, tiling_.all, overwritten, strides, [&](int place, Index row, int column) {
      if (column >= nearby(first - (array + row)) && column < nearby(end - (array + row)))
        startCopy(field.shared + place, array + row + column);
    });
  }
  /// From a field's shared memory.
  template <class T>
  __device__ __forceinline__ void store(const StationaryField<T, Own> &field, T *array, const Cell<Axes> &strides,
                                        const GridCells<Axes> &written) const {
    inArrayOrder({}, written, {}, strides,
                 [&](int place, Index row, int column) { array[row + column] = field.shared[place]; });
  }

  __device__ __forceinline__ OwnMask<Axes> maskOf(const GridCells<Axes> &domain) const {
    OwnMask<Axes> mask;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis) {
      const auto [first, end] = domain.sides[axis];
      mask.along[axis] = between(axis, first - at_[axis], end - at_[axis]);
      if (wraps(axis))
        mask.along[axis] |= between(axis, first - at_[axis] + sizeOf(axis), end - at_[axis] + sizeOf(axis));
      mask.along[axis] = opaque(mask.along[axis]);
    }
    mask.cells = 0;
#pragma unroll
    for (int row = 0; row < kRows; ++row)
      mask.cells |= hasRow(mask, row) ? mask.along[0] << row * Own::along(0) : 0;
    return mask;
  }

  /// As Patch::each.
  template <class Body>
  __device__ __forceinline__ void each(OwnMask<Axes> domain, int step, const Cone<Axes> &later, Body body) const {
    run(domain, neededIn(step, later), body);
  }
  template <class Body> __device__ __forceinline__ void each(OwnMask<Axes> domain, int step, Body body) const {
    each(domain, step, {}, body);
  }
  /// The same without branches: it runs all cells of a warp that has any to run, be they right or not, and tells the
  /// body which lie in the domain.
  template <class Body>
  __device__ __forceinline__ void allAtOnce(OwnMask<Axes> domain, int step, const Cone<Axes> &later, Body body) const {
    const Cone<Axes> cone = neededIn(step, later);
#pragma unroll
    for (int axis = 1; axis < Axes; ++axis)
      if (storedEnd_[axis] + cone.after[axis] <= 0 || storedFirst_[axis] - cone.before[axis] >= Own::along(axis))
        return;
    const unsigned cells = opaque(domain.cells);
#pragma unroll
    for (int number = 0; number < Own::kCount; ++number)
      visit(number, [&](auto... place) { body(place..., (cells & 1U << number) != 0); });
  }
  template <class Body> __device__ __forceinline__ void allAtOnce(OwnMask<Axes> domain, int step, Body body) const {
    allAtOnce(domain, step, {}, body);
  }
  template <class Body> __device__ __forceinline__ void eachOwn(OwnMask<Axes> domain, Body body) const {
    run(domain, {}, body);
  }

private:
  SYSTOLE_INLINE static constexpr bool wraps(int axis) { return (Wraps >> axis & 1) != 0; }
  __device__ __forceinline__ int sizeOf(int axis) const { return tiling_.all.sides[axis].end; }
  __device__ __forceinline__ int inPeriod(int axis, int at) const {
    if (!wraps(axis) || static_cast<unsigned>(at) < static_cast<unsigned>(sizeOf(axis)))
      return at;
    const int rest = at % sizeOf(axis);
    return rest < 0 ? rest + sizeOf(axis) : rest;
  }
  __device__ __forceinline__ static unsigned between(int axis, int first, int end) {
    const auto before = [&](int cell) { return (1U << min(max(cell, 0), Own::along(axis))) - 1; };
    return before(end) & ~before(first);
  }

  __device__ __forceinline__ static bool hasRow(const OwnMask<Axes> &mask, int row) {
    return (Axes < 2 || (mask.along[1 % Axes] & 1U << row % Own::along(1)) != 0) &&
           (Axes < 3 || (mask.along[2 % Axes] & 1U << row / Own::along(1)) != 0);
  }

  __device__ __forceinline__ Cone<Axes> neededIn(int step, const Cone<Axes> &later) const {
    const RimShape<Axes> &reach = tiling_.whole.reach;
    return reach.step.repeated(tiling_.steps - 1 - step, reach.walls.repeated(1, later));
  }

  /// Runs `body(place, coordinates...)` on the cells of `mask` that lie within `cone` of those that the tile stores.
  template <class Body>
  __device__ __forceinline__ void run(OwnMask<Axes> mask, const Cone<Axes> &cone, Body body) const {
    if (mask.cells == 0) // Most threads pass a wall by.
      return;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis)
      mask.along[axis] &= between(axis, storedFirst_[axis] - cone.before[axis], storedEnd_[axis] + cone.after[axis]);
#pragma unroll
    for (int row = 0; row < kRows; ++row)
      if (hasRow(mask, row)) {
#pragma unroll
        for (int x = 0; x < Own::along(0); ++x)
          if ((mask.along[0] & 1U << x) != 0)
            visit(row * Own::along(0) + x, body);
      }
  }

  template <class Body> __device__ __forceinline__ void visit(int number, const Body &body) const {
    const int place = Own::placeOf(number);
    const auto along = [&](int axis) { return coordinate(axis, Own::coordinateOf(place, axis)); };
    if constexpr (Axes == 1)
      body(place, along(0));
    else if constexpr (Axes == 2)
      body(place, along(0), along(1));
    else
      body(place, along(0), along(1), along(2));
  }

  __device__ __forceinline__ Index coordinate(int axis, int cell) const {
    const int at = at_[axis] + cell;
    return tiling_.whole.touched.sides[axis].first + (wraps(axis) && at >= sizeOf(axis) ? at - sizeOf(axis) : at);
  }

  /// Runs `body(place, row, column)` on the cells of `cells` but not of `but` that lie within `cone` of those that the
  /// tile stores. The last two add up to an element. Neighbouring lanes take neighbouring cells of the thread's rows.
  template <class Body>
  __device__ __forceinline__ void inArrayOrder(const Cone<Axes> &cone, const GridCells<Axes> &cells,
                                               const GridCells<Axes> &but, const Cell<Axes> &strides, Body body) const {
    struct Part {
      bool isWanted, isExcepted;
      int at;
    };
    Index corner = 0;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis) {
      corner += tiling_.whole.touched.sides[axis].first * strides.at[axis];
      const int first = cells.sides[axis].first - corner_[axis], end = cells.sides[axis].end - corner_[axis];
      if (!wraps(axis) && (end <= 0 || first >= Own::sideOfTile(axis))) // A wall, far from this tile.
        return;
    }
    const auto partOf = [&](int axis, int cell) {
      const int at = inPeriod(axis, corner_[axis] + first_[axis] + cell);
      const typename GridCells<Axes>::Run near = {storedFirst_[axis] - cone.before[axis],
                                                  storedEnd_[axis] + cone.after[axis]};
      return Part{near.holds(cell) && cells.sides[axis].holds(at), but.sides[axis].holds(at), at};
    };
    const int firstColumn = first_[0] / Own::along(0) - first_[0];
    Part columns[Own::along(0)];
#pragma unroll
    for (int x = 0; x < Own::along(0); ++x)
      columns[x] = partOf(0, firstColumn + x * stationaryThreads(Axes, 0));
#pragma unroll 1
    for (int number = 0; number < kRows; ++number) {
      bool isWanted = true, isExcepted = true;
      Index row = corner;
      int place = firstColumn;
#pragma unroll
      for (int axis = 1; axis < Axes; ++axis) {
        const int cell = axis + 1 < Axes ? number % Own::along(1) : axis == 1 ? number : number / Own::along(1);
        const Part part = partOf(axis, cell);
        isWanted &= part.isWanted, isExcepted &= part.isExcepted;
        row += part.at * strides.at[axis];
        place += cell * Own::pitch(axis);
      }
      if (!isWanted)
        continue;
#pragma unroll
      for (int x = 0; x < Own::along(0); ++x)
        if (columns[x].isWanted && !(isExcepted && columns[x].isExcepted))
          body(place + x * stationaryThreads(Axes, 0), row, columns[x].at);
    }
  }

  const Stationary<Axes> &tiling_;
  int corner_[Axes];                        // of the tile, from the grid's and before it wraps
  int first_[Axes], at_[Axes];              // the thread's first cell in the tile, and in the grid
  int storedFirst_[Axes], storedEnd_[Axes]; // counted from that cell
  int bytes_ = 0;
};

} // namespace systole
