// A product's share-out of work: each block takes a tile of rows by columns, in one batch, through the whole depth.
#pragma once

#include <systole/device/common/numbering.cuh>

namespace systole {

/// Some of the rows, columns or terms, by their numbers.
struct Stretch {
  int first, left; // how many there are from the first on, which may be more than a tile takes

  /// Past the end, the last `width` stand in, so that a thread always has a valid place to look at.
  __device__ __forceinline__ int operator()(int offset, int width = 1) const {
    return first + min(offset, left - width);
  }
};

struct ProductTile {
  Stretch rows, columns;
  int terms;
  unsigned batch;
};

template <int RowAxes, int ColumnAxes, int DepthAxes, int BatchAxes> struct Product {
  Numbering<RowAxes> rows;
  Numbering<ColumnAxes> columns;
  Numbering<DepthAxes> depth;
  Numbering<BatchAxes> batches;

  Product(const Cells<RowAxes> &rows, const Cells<ColumnAxes> &columns, const Cells<DepthAxes> &depth,
          const Cells<BatchAxes> &batches)
      : rows(rows), columns(columns), depth(depth), batches(batches) {}

  template <class Sums> Index countTiles() const {
    return divideUp(rows.count(), Sums::kRows) * divideUp(columns.count(), Sums::kColumns) * batches.count();
  }

  /// Blocks that run at the same time take a squarish patch of tiles, whose operands then stay in the L2 cache.
  template <class Sums> __device__ __forceinline__ ProductTile findTile() const {
    constexpr unsigned kPatchRows = 16;
    const unsigned down = (rows.count() - 1U) / Sums::kRows + 1, across = (columns.count() - 1U) / Sums::kColumns + 1;
    const unsigned number = blockIdx.x % (down * across), top = number / (kPatchRows * across) * kPatchRows;
    const unsigned height = min(down - top, kPatchRows), inPatch = number - top * across;
    const auto row = static_cast<int>((top + inPatch % height) * Sums::kRows);
    const auto column = static_cast<int>(inPatch / height * Sums::kColumns);
    return {{row, rows.count() - row}, {column, columns.count() - column}, depth.count(), blockIdx.x / (down * across)};
  }
};

template <class Kernel> struct ProductLaunch {
  Kernel *kernel;
  dim3 grid;
  Block block;
  bool fits; // in the GPU's shared memory; otherwise the launch reports an error
};

template <class Sums, class Product, class Kernel>
SYSTOLE_OWN_COPY ProductLaunch<Kernel> launchOf(const Product &product, Kernel *kernel,
                                                int sharedBytes = Sums::kMinBytes) {
  const bool fits = cudaFuncSetAttribute(reinterpret_cast<const void *>(kernel),
                                         cudaFuncAttributeMaxDynamicSharedMemorySize, sharedBytes) == cudaSuccess;
  if (!fits)
    cudaGetLastError();
  return {kernel, dim3(blockCount(product.template countTiles<Sums>())),
          Block(dim3(Sums::kThreads), static_cast<size_t>(sharedBytes)), fits};
}

/// Takes large tiles unless they would leave too much of the GPU idle, or do not fit in its shared memory.
template <class Shapes, class Product, class Kernel>
SYSTOLE_OWN_COPY ProductLaunch<Kernel> chooseTiles(const Product &product, Kernel *small, Kernel *large) {
  using Small = typename Shapes::Small;
  using Large = typename Shapes::Large;
  const int multiprocessors = multiprocessorCount();
  const auto timeOf = [&](Index tiles, int cells) {
    return static_cast<double>(divideUp(tiles, multiprocessors)) * cells;
  };
  if (timeOf(product.template countTiles<Large>(), Large::kRows * Large::kColumns) <
      timeOf(product.template countTiles<Small>(), Small::kRows * Small::kColumns) * Shapes::kLargeSpeedup)
    for (const int bytes : {Large::kMaxBytes, Large::kMinBytes})
      if (const ProductLaunch<Kernel> launch = launchOf<Large>(product, large, bytes); launch.fits)
        return launch;
  return launchOf<Small>(product, small);
}

/// Whether an operand consists of whole, aligned 16-byte vectors. Strides are in elements; a vector may span the axes
/// `along`, fastest first. With `span`, all of the operand must also lie in it.
template <class T, class... Spans>
bool isInVectors(const T *array, Index origin, Box along, Box across, Spans... span) {
  constexpr Index kSize = sizeof(T), kVector = 16 / kSize;
  Index run = 1, first = origin, least = origin, most = origin;
  bool joined = true, aligned = true;
  const auto include = [&](const Range &range) {
    first += range.first * range.stride;
    least += min(range.first * range.stride, range.last * range.stride);
    most += max(range.first * range.stride, range.last * range.stride);
    if (range.first == range.last)
      return;
    joined = joined && range.stride == run;
    run *= joined ? range.last - range.first + 1 : 1;
    aligned = aligned && (joined || range.stride % kVector == 0);
  };
  for (const Range &range : along)
    include(range);
  joined = false;
  for (const Range &range : across)
    include(range);
  return aligned && run % kVector == 0 && (distance(array, nullptr) + first * kSize) % 16 == 0 &&
         ((least * kSize >= distance(span.begin, array) && (most + 1) * kSize <= distance(span.end, array)) && ...);
}

} // namespace systole
