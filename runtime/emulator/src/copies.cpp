// Copies and fills. Each is checked against its direction, its allocations and CUDA's limit on pitches.
#include "allocation.h"
#include "device_limits.h"
#include "driver.h"
#include "errors.h"

#include <cstring>
#include <initializer_list>
#include <memory>

using namespace systole::emulator;

namespace {

char *rowAt(const cudaPitchedPtr &array, cudaPos origin, size_t y, size_t z) {
  return static_cast<char *>(array.ptr) + ((origin.z + z) * array.ysize + origin.y + y) * array.pitch + origin.x;
}

bool reachableBy(cudaMemoryType type, bool device) {
  return device ? type != cudaMemoryTypeUnregistered : type != cudaMemoryTypeDevice;
}

/// Checks one end of a copy, which its direction puts on the device or on the host.
cudaError_t checkEnd(const cudaPitchedPtr &array, cudaPos origin, const cudaMemcpy3DParms &copy, bool device) {
  const cudaExtent extent = copy.extent;
  if (!array.ptr || (extent.depth > 1 && array.ysize < extent.height))
    return cudaErrorInvalidValue;
  if (array.pitch < extent.width || (array.pitch > kMaxPitch && extent.height * extent.depth > 1))
    return cudaErrorInvalidPitchValue;
  const char *first = rowAt(array, origin, 0, 0), *last = rowAt(array, origin, extent.height - 1, extent.depth - 1);
  const Allocation location = locate(first);
  if (copy.kind != cudaMemcpyDefault && !reachableBy(location.type, device))
    return cudaErrorInvalidMemcpyDirection;
  return last - first + extent.width <= location.bytes ? cudaSuccess : cudaErrorInvalidValue;
}

void copyRows(const cudaMemcpy3DParms &copy) {
  for (size_t z = 0; z < copy.extent.depth; ++z)
    for (size_t y = 0; y < copy.extent.height; ++y)
      std::memcpy(rowAt(copy.dstPtr, copy.dstPos, y, z), rowAt(copy.srcPtr, copy.srcPos, y, z), copy.extent.width);
}

/// Reads the source now, whatever is still on the stream, and leaves only the writing for later.
Work stage(cudaMemcpy3DParms copy) {
  const cudaExtent extent = copy.extent;
  const std::shared_ptr<char[]> staged(new char[extent.width * extent.height * extent.depth]);
  const cudaPitchedPtr rows{staged.get(), extent.width, extent.width, extent.height};
  copyRows({copy.srcPos, copy.srcPtr, {}, rows, extent, copy.kind});
  copy.srcPos = {}, copy.srcPtr = rows;
  return {[copy, staged] { copyRows(copy); }};
}

cudaError_t thenFinish(cudaError_t status, cudaStream_t stream) {
  return status == cudaSuccess ? finishStream(stream) : status;
}

/// As in CUDA, the call has finished with pageable memory when it returns.
cudaError_t startCopy(const cudaMemcpy3DParms &copy, cudaStream_t stream, bool waits) {
  const cudaExtent extent = copy.extent;
  if (const cudaError_t status = waits ? admitUnsafe() : admit();
      status != cudaSuccess || extent.width == 0 || extent.height == 0 || extent.depth == 0)
    return status;
  const bool fromDevice = copy.kind == cudaMemcpyDeviceToHost || copy.kind == cudaMemcpyDeviceToDevice;
  const bool toDevice = copy.kind == cudaMemcpyHostToDevice || copy.kind == cudaMemcpyDeviceToDevice;
  for (const cudaError_t status :
       {checkEnd(copy.srcPtr, copy.srcPos, copy, fromDevice), checkEnd(copy.dstPtr, copy.dstPos, copy, toDevice)})
    if (status != cudaSuccess)
      return fail(status);
  cudaStreamCaptureStatus capturing = cudaStreamCaptureStatusNone;
  cudaStreamIsCapturing(stream, &capturing);
  const auto isPageable = [&](const cudaPitchedPtr &array, cudaPos origin) {
    return capturing == cudaStreamCaptureStatusNone &&
           locate(rowAt(array, origin, 0, 0)).type == cudaMemoryTypeUnregistered;
  };
  waits |= isPageable(copy.dstPtr, copy.dstPos);
  const cudaError_t status =
      enqueue(stream, !waits && isPageable(copy.srcPtr, copy.srcPos) ? stage(copy) : Work{[copy] { copyRows(copy); }});
  return waits ? thenFinish(status, stream) : status;
}

cudaMemcpy3DParms planeOf(void *to, size_t toPitch, const void *from, size_t fromPitch, size_t width, size_t height,
                          cudaMemcpyKind kind) {
  return {
      {},  {const_cast<void *>(from), fromPitch, width, height}, {}, {to, toPitch, width, height}, {width, height, 1},
      kind};
}

} // namespace

cudaPitchedPtr make_cudaPitchedPtr(void *pointer, size_t pitch, size_t width, size_t height) {
  return {pointer, pitch, width, height};
}

cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth) { return {width, height, depth}; }

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *copy) { return startCopy(*copy, nullptr, true); }

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *copy, cudaStream_t stream) {
  return startCopy(*copy, stream, false);
}

cudaError_t cudaMemcpy2D(void *to, size_t toPitch, const void *from, size_t fromPitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return startCopy(planeOf(to, toPitch, from, fromPitch, width, height, kind), nullptr, true);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t toPitch, const void *from, size_t fromPitch, size_t width, size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  return startCopy(planeOf(to, toPitch, from, fromPitch, width, height, kind), stream, false);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpy2D(to, bytes, from, bytes, bytes, 1, kind);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemset(void *pointer, int value, size_t bytes) {
  return thenFinish(cudaMemsetAsync(pointer, value, bytes, nullptr), nullptr);
}

cudaError_t cudaMemsetAsync(void *pointer, int value, size_t bytes, cudaStream_t stream) {
  const Allocation location = locate(pointer);
  if (bytes > 0 && (location.type == cudaMemoryTypeUnregistered || bytes > location.bytes))
    return fail(cudaErrorInvalidValue);
  return enqueue(stream, {{}, {pointer, value, bytes}});
}
