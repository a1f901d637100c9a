// The share-out of a launch among thin nests: each has a run of blocks, with one thread for each cell.
#pragma once

#include <systole/device/common/cells.cuh>
#include <systole/parts.h>

namespace systole {

constexpr unsigned kPartThreads = 128;

/// The parts that one launch runs.
template <int Axes, int Capacity> struct Round {
  struct Entry {
    Cells<Axes> cells;
    unsigned firstBlock;
    int part;
  };
  Entry entries[Capacity];
  int count;

  /// The calling thread's part and its cell there; -1 for a thread past the part's end.
  __device__ __forceinline__ int find(Cell<Axes> &cell) const {
    int first = 0;
    for (int end = count; end - first > 1;) {
      const int middle = (first + end) / 2;
      (entries[middle].firstBlock <= blockIdx.x ? first : end) = middle;
    }
    const Entry &entry = entries[first];
    const Index number = Index{blockIdx.x - entry.firstBlock} * kPartThreads + threadIdx.x;
    cell = entry.cells[number];
    return number < entry.cells.count() ? entry.part : -1;
  }
};

template <int Axes, int Capacity> class Parts : public Rounds {
public:
  dim3 grid;
  Round<Axes, Capacity> round = {};

  /// In the source's order, each followed by what it reads and writes.
  void add(int part, const Cells<Axes> &cells) {
    added_[count_] = {cells, part, 0};
    start(added_[count_++].round);
  }

  /// Sets `grid` and `round` for the next launch. False if there is none.
  bool next() {
    for (round.count = 0; round.count == 0 && launched_ < count_; ++number_) {
      Index blocks = 0;
      for (int i = 0; i < count_; ++i) {
        const Part &part = added_[i];
        if (part.round != number_)
          continue;
        ++launched_;
        if (part.cells.count() > 0)
          round.entries[round.count++] = {part.cells, blockCount(blocks), part.number};
        blocks += divideUp(part.cells.count(), kPartThreads);
      }
      grid = dim3(blockCount(blocks));
    }
    return round.count > 0;
  }

private:
  struct Part {
    Cells<Axes> cells;
    int number, round;
  };
  Part added_[Capacity];
  int count_ = 0, launched_ = 0, number_ = 0;
};

} // namespace systole
