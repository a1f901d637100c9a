#include "strided_copy.h"

#include <limits>

namespace systole::detail {
namespace {

/// cudaDevAttrMaxPitch, which is the same on every GPU that CUDA supports.
constexpr Index kMaxCopyPitch = std::numeric_limits<std::int32_t>::max();

/// A 3D copy measures planes in whole rows.
bool planesHoldRows(Axis rows, Axis planes) {
  return planes.stride <= kMaxCopyPitch && planes.stride % rows.stride == 0 &&
         planes.stride / rows.stride >= rows.count;
}

} // namespace

cudaError_t copyFootprint(Address target, Address source, const Footprint &footprint, cudaMemcpyKind kind,
                          cudaStream_t stream) {
  char *to = byteAt(target, footprint.offset), *from = byteAt(source, footprint.offset);
  const Index run = footprint.runBytes;
  const Axis rows = footprint.axes[0], planes = footprint.axes[1];

  if (footprint.rank == 0)
    return cudaMemcpyAsync(to, from, run, kind, stream);
  if (footprint.rank == 1 && rows.stride <= kMaxCopyPitch)
    return cudaMemcpy2DAsync(to, rows.stride, from, rows.stride, run, rows.count, kind, stream);
  if (footprint.rank == 2 && planesHoldRows(rows, planes)) {
    cudaMemcpy3DParms copy{};
    copy.srcPtr = make_cudaPitchedPtr(from, rows.stride, run, planes.stride / rows.stride);
    copy.dstPtr = make_cudaPitchedPtr(to, rows.stride, run, planes.stride / rows.stride);
    copy.extent = make_cudaExtent(run, rows.count, planes.count);
    copy.kind = kind;
    return cudaMemcpy3DAsync(&copy, stream);
  }

  Footprint slice = footprint;
  const Axis outermost = slice.axes[--slice.rank];
  for (Index i = 0; i < outermost.count; ++i, slice.offset += outermost.stride)
    if (const cudaError_t status = copyFootprint(target, source, slice, kind, stream); status != cudaSuccess)
      return status;
  return cudaSuccess;
}

} // namespace systole::detail
