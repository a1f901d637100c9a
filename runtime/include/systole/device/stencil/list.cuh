// A list of sources or receivers in a merged time loop. Before the first pass, a kernel notes the cell of each entry.
// The rim then takes a hole around each of those, and every patch runs the entries that lie in it.
#pragma once

#include <systole/device/stencil/pass.cuh>

namespace systole {

template <int Axes> struct ListShape {
  Index entries;
  Cells<Axes> allowed; // Each entry's cell must be one of these.
  Cone<Axes> spread;   // of what an entry touches around its cell
  bool stores;         // to the fields, and so makes the march go wrong around it
  bool moves;          // from step to step
};

template <int Axes> struct List {
  struct Entry {
    Cell<Axes> cell;
    bool isUsed;
  };

  ListShape<Axes> shape;
  Side steps; // for which cells are noted
  Entry *table;
  int *isStray; // set if some entry is not allowed

  /// For the kernel that notes the cells. False in a thread that has nothing to do.
  __device__ __forceinline__ bool find(Index &entry, Index &step) const {
    const Index number = Index{blockIdx.x} * blockDim.x + threadIdx.x;
    entry = number % shape.entries;
    step = steps.first + number / shape.entries;
    return step < steps.end;
  }

  /// `element` counts from that at coordinates zero. Each stride steps over all the smaller ones.
  __device__ __forceinline__ void note(Index entry, Index step, Index element, const Cell<Axes> &strides) const {
    Cell<Axes> cell;
    for (int axis = 0; axis < Axes; ++axis)
      cell.at[axis] = shape.allowed.sides[axis].first;
    Index rest = element - offsetOf(cell, strides);
#pragma unroll
    for (int i = 1; i <= Axes; ++i) { // march, middle, lanes
      cell.at[i % Axes] += divide(rest, strides.at[i % Axes]);
      rest = modulo(rest, strides.at[i % Axes]);
    }
    if (rest == 0 && shape.allowed.holds(cell))
      at(entry, step) = {cell, true};
    else
      *isStray = 1;
  }

  /// Whether an entry is at a cell in this step at which it has not been since `since`.
  __device__ __forceinline__ bool arrives(Index entry, Index step, Index since) const {
    const Entry here = at(entry, step);
    bool isNew = here.isUsed;
    for (Index earlier = since; earlier < step; ++earlier) {
      bool wasHere = at(entry, earlier).isUsed;
      for (int axis = 0; axis < Axes; ++axis)
        wasHere &= at(entry, earlier).cell.at[axis] == here.cell.at[axis];
      isNew &= !wasHere;
    }
    return isNew;
  }

  __device__ __forceinline__ Entry &at(Index entry, Index step) const {
    return table[(shape.moves ? step - steps.first : 0) * shape.entries + entry];
  }
};

/// The launcher's side.
template <int Axes> class Listing {
  using Entry = typename List<Axes>::Entry;
  static constexpr Index kHead = 256, kMaxEntries = 1 << 14, kMaxCells = 1 << 23, kThreads = 256;

  static Index cellsOf(const ListShape<Axes> &shape, Side steps) {
    return shape.entries * (shape.moves ? steps.size() : 1);
  }

  bool fits_;
  Workspace memory_;

public:
  const List<Axes> list;
  const dim3 grid, block = kThreads; // of the kernel that notes the cells

  Listing(Call &call, const ListShape<Axes> &shape, Side steps)
      : fits_(shape.entries <= kMaxEntries && cellsOf(shape, steps) <= kMaxCells && call.mayWait()),
        memory_(call, kHead + (fits_ ? cellsOf(shape, steps) : 0) * Index{sizeof(Entry)}, fits_),
        list{shape, steps, static_cast<Entry *>(offset(memory_.device<void>(), kHead)), memory_.device<int>()},
        grid(fits_ ? blockCount(divideUp(shape.entries * steps.size(), kThreads)) : 0) {}

  /// Waits for that kernel. If this is false, the steps must run one by one.
  bool isUsable() const { return fits_ && memory_.firstInt() == 0; }
};

} // namespace systole
