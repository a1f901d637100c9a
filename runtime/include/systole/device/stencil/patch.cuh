// A block's part of a rim: a box of each field, with its halo, on which the source's statements run one after another.
//
// Along an axis that wraps, a patch goes on past the end of the grid at its start. Opposite edges are then neighbours,
// and a periodic border is a read nearby like any other. Bit a of `Wraps` is for axis a.
#pragma once

#include <systole/device/common/chunk.cuh>
#include <systole/device/common/copy_groups.cuh>
#include <systole/device/common/scatter.cuh>
#include <systole/device/stencil/list.cuh>

namespace systole {

/// Many fields take more registers than 512 threads may have.
SYSTOLE_INLINE constexpr int maxPatchThreads(int fields) { return fields > 8 ? 256 : 512; }

template <int Axes> struct RimShape {
  int cellBytes, fields;    // over all fields
  Cone<Axes> step;          // of the statements of one time step
  Cone<Axes> walls;         // what thin loops add, once in a pass: they only read inwards or across the seam
  bool readsArrays = false; // Its statements load from memory too, so lanes should lie along the rows.
};

/// The order in which a block's threads lie over a box, and in which a patch lies in memory.
struct AxisOrder {
  int fast, next; // Each thread walks along the second.
  int widthLog2;  // of the threads along the first
};

/// What a patch is for, if it lies among the march's cells.
struct Hole {
  bool isHole = false;
  const void *table = nullptr; // of its list, if any
  Index entry = -1;
};

template <int Axes, unsigned Wraps, bool IsShared> class Patch {
public:
  int pitch[Axes]; // between the places of neighbouring cells
  Hole hole = {};

  /// It holds `held` in `memory`, to compute `stored`. `grid` is all that the statements touch.
  __device__ __forceinline__ Patch(const RimShape<Axes> &shape, int steps, const Cells<Axes> &grid,
                                   const Cells<Axes> &held, const Cells<Axes> &stored, AxisOrder order,
                                   AxisOrder inArrays, unsigned char *memory)
      : shape_(shape), grid_(grid), order_(order), inArrays_(inArrays), memory_(memory), steps_(steps) {
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis) {
      origin_[axis] = held.sides[axis].first;
      held_.first[axis] = 0;
      held_.end[axis] = static_cast<int>(held.sides[axis].size());
      stored_.first[axis] = static_cast<int>(stored.sides[axis].first - origin_[axis]);
      stored_.end[axis] = static_cast<int>(stored.sides[axis].end - origin_[axis]);
      if (const Side period = grid.sides[axis]; wraps(axis) && origin_[axis] < period.first)
        origin_[axis] += divideUp(period.first - origin_[axis], period.size()) * period.size();
    }
    const int row = paddedRow(held_.size(order.fast)), plane = Axes > 1 ? row * held_.size(order.next) : row;
    cells_ = Axes > 2 ? plane * held_.size(3 - order.fast - order.next) : plane;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis)
      pitch[axis] = axis == order.fast ? 1 : axis == order.next ? row : plane;
  }

  /// An odd length spreads a column over the banks.
  SYSTOLE_INLINE static int paddedRow(int cells) { return cells | 1; }
  SYSTOLE_INLINE static bool wraps(int axis) { return (Wraps >> axis & 1) != 0; }
  static constexpr int kAlignment = 8;

  template <class T> __device__ __forceinline__ T *allocate() {
    T *field = reinterpret_cast<T *>(memory_);
    memory_ += (cells_ * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
    return field;
  }

  /// Starts to fill a field from its array, but for cells that are `overwritten` before they are read.
  template <class T>
  __device__ __forceinline__ void load(T *field, const T *array, const Cell<Axes> &strides, Span span,
                                       const Cells<Axes> &overwritten = {}) const {
    visit(grid_, held_, inArrays_, [&](int at, const Cell<Axes> &cell) {
      const T *from = array + offsetOf(cell, strides);
      if (overwritten.holds(cell) || !isWithin(span, from))
        return;
      if constexpr (IsShared)
        startCopy(field + at, from);
      else
        field[at] = *from;
    });
  }

  /// Runs `body(at, coordinates...)` on the cells of `domain` that can still matter in this step. The statements after
  /// it in the step read as far as `later`.
  template <class Body>
  __device__ __forceinline__ void each(const Cells<Axes> &domain, int step, const Cone<Axes> &later, Body body) const {
    const Cone<Axes> cone = shape_.step.repeated(steps_ - 1 - step, shape_.walls.repeated(1, later));
    Box needed;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis) {
      needed.first[axis] = stored_.first[axis] - cone.before[axis];
      needed.end[axis] = stored_.end[axis] + cone.after[axis];
    }
    run(domain, needed, body);
  }
  template <class Body> __device__ __forceinline__ void each(const Cells<Axes> &domain, int step, Body body) const {
    each(domain, step, {}, body);
  }
  /// The same on the cells that it stores, which no other patch or tile does.
  template <class Body> __device__ __forceinline__ void eachOwn(const Cells<Axes> &domain, Body body) const {
    run(domain, stored_, body);
  }

  /// Runs `body(at, entry)` for the receivers whose cells it stores. Holes overlap, so each runs only its own.
  template <class Body>
  __device__ __forceinline__ void eachReceiver(const List<Axes> &list, Index step, Body body) const {
    if (hole.isHole && hole.table != list.table)
      return;
    const Side entries = hole.entry < 0 ? Side{0, list.shape.entries} : Side{hole.entry, hole.entry + 1};
#pragma unroll 1
    for (Index entry = entries.first + threadIdx.x; entry < entries.end; entry += blockDim.x)
      if (const auto &[cell, isUsed] = list.at(entry, step); isUsed)
        visitImages(cell, stored_, [&](int at) { body(at, entry); });
  }
  /// The same for the sources that it holds whole. One warp takes them in the list's order.
  template <class Body>
  __device__ __forceinline__ void eachSource(const List<Axes> &list, Index step, Body body) const {
    Box whole = held_;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis) {
      whole.first[axis] += list.shape.spread.before[axis];
      whole.end[axis] -= list.shape.spread.after[axis];
    }
#pragma unroll 1
    for (Index first = 0; threadIdx.x < kLanes && first < list.shape.entries; first += kLanes) {
      const Index entry = first + threadIdx.x;
      bool isHere = false;
      if (entry < list.shape.entries && list.at(entry, step).isUsed)
        visitImages(list.at(entry, step).cell, whole, [&](int) { isHere = true; });
      for (Turns turns(isHere); turns.next();)
        if (turns.isMine())
          visitImages(list.at(entry, step).cell, whole, [&](int at) { body(at, entry); });
    }
  }

  template <class T>
  __device__ __forceinline__ void store(const T *field, T *array, const Cell<Axes> &strides,
                                        const Cells<Axes> &written) const {
    visit(written, stored_, inArrays_,
          [&](int at, const Cell<Axes> &cell) { array[offsetOf(cell, strides)] = field[at]; });
  }

private:
  /// Counted from the patch's corner.
  struct Box {
    int first[Axes], end[Axes];

    __device__ __forceinline__ int size(int axis) const {
      int cells = 0; // Indexing by a variable would put the box in local memory.
#pragma unroll
      for (int i = 0; i < Axes; ++i)
        cells = i == axis ? end[i] - first[i] : cells;
      return cells;
    }
  };

  template <class Body> __device__ __forceinline__ void run(const Cells<Axes> &domain, Box box, Body body) const {
    visit(domain, box, order_, [&](int at, const Cell<Axes> &cell) {
      if constexpr (Axes == 1)
        body(at, cell.at[0]);
      else if constexpr (Axes == 2)
        body(at, cell.at[0], cell.at[1]);
      else
        body(at, cell.at[0], cell.at[1], cell.at[2]);
    });
  }

  /// Visits the places in `box` that hold this cell. Along an axis that wraps, there may be several.
  template <int Axis = 0, class Body>
  __device__ __forceinline__ void visitImages(const Cell<Axes> &cell, const Box &box, const Body &body,
                                              int at = 0) const {
    if constexpr (Axis == Axes) {
      body(at);
    } else {
      Index place = cell.at[Axis] - origin_[Axis];
      do {
        if (place >= box.first[Axis] && place < box.end[Axis])
          visitImages<Axis + 1>(cell, box, body, at + static_cast<int>(place) * pitch[Axis]);
        place += grid_.sides[Axis].size();
      } while (wraps(Axis) && place < box.end[Axis]);
    }
  }

  /// Visits the places in `box` that hold cells of `domain`, in each period of the grid.
  template <int Axis = 0, class Body>
  __device__ __forceinline__ void visit(const Cells<Axes> &domain, Box box, AxisOrder order, const Body &body,
                                        Cell<Axes> corner = {}) const {
    if constexpr (Axis == Axes) {
      visitAll(box, order, body, corner);
    } else {
      const int first = box.first[Axis], end = box.end[Axis];
      corner.at[Axis] = origin_[Axis];
      do {
        box.first[Axis] = max(first, nearby(domain.sides[Axis].first - corner.at[Axis]));
        box.end[Axis] = min(end, nearby(domain.sides[Axis].end - corner.at[Axis]));
        if (box.first[Axis] < box.end[Axis])
          visit<Axis + 1>(domain, box, order, body, corner);
        corner.at[Axis] -= grid_.sides[Axis].size();
      } while (wraps(Axis) && corner.at[Axis] + end > grid_.sides[Axis].first);
    }
  }

  template <class Body>
  __device__ __forceinline__ void visitAll(const Box &box, AxisOrder order, const Body &body,
                                           const Cell<Axes> &corner) const {
    const int thread = static_cast<int>(threadIdx.x), shift = order.widthLog2, width = 1 << shift;
    const int rows = static_cast<int>(blockDim.x) >> shift;
    const int across = box.size(order.fast), down = Axes > 1 ? box.size(order.next) : 1;
    const int deep = Axes > 2 ? box.size(3 - order.fast - order.next) : 1;
    int stride = 0;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis)
      stride += axis == order.next ? rows * pitch[axis] : 0;
#pragma unroll 1
    for (int i = thread & (width - 1); i < across; i += width)
#pragma unroll 1
      for (int k = 0; k < deep; ++k) {
        Cell<Axes> cell;
        int at = 0;
#pragma unroll
        for (int axis = 0; axis < Axes; ++axis) {
          const int place = box.first[axis] + (axis == order.fast ? i : axis == order.next ? thread >> shift : k);
          cell.at[axis] = corner.at[axis] + place;
          at += place * pitch[axis];
        }
#pragma unroll 1
        for (int j = thread >> shift; j < down; j += rows, at += stride) {
          body(at, cell);
#pragma unroll
          for (int axis = 0; axis < Axes; ++axis)
            cell.at[axis] += axis == order.next ? rows : 0;
        }
      }
  }

  const RimShape<Axes> &shape_;
  const Cells<Axes> &grid_;
  Index origin_[Axes]; // the cell at its corner
  Box held_, stored_;
  AxisOrder order_, inArrays_;
  unsigned char *memory_;
  int steps_, cells_;
};

/// Each buffer takes the place of the one before it, as at the end of a time step.
template <class T, class... Others> __device__ __forceinline__ void rotateBuffers(T *&first, Others *&...others) {
  T *const oldest = first;
  T **last = &first;
  ((*last = others, last = &others), ...);
  *last = oldest;
}

} // namespace systole
