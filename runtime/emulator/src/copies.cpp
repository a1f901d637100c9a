// Copies and fills. Each is checked against its direction, its allocations and CUDA's limit on pitches.
#include "allocation.h"
#include "device_limits.h"
#include "errors.h"
#include "stream.h"

#include <cstring>
#include <initializer_list>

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
  const Location location = locate(first);
  if (copy.kind != cudaMemcpyDefault && !reachableBy(location.type, device))
    return cudaErrorInvalidMemcpyDirection;
  return last - first + extent.width <= location.bytesLeft ? cudaSuccess : cudaErrorInvalidValue;
}

} // namespace

cudaPitchedPtr make_cudaPitchedPtr(void *pointer, size_t pitch, size_t width, size_t height) {
  return {pointer, pitch, width, height};
}

cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth) { return {width, height, depth}; }

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *copy) {
  const cudaExtent extent = copy->extent;
  if (extent.width == 0 || extent.height == 0 || extent.depth == 0)
    return cudaSuccess;
  const bool fromDevice = copy->kind == cudaMemcpyDeviceToHost || copy->kind == cudaMemcpyDeviceToDevice;
  const bool toDevice = copy->kind == cudaMemcpyHostToDevice || copy->kind == cudaMemcpyDeviceToDevice;
  for (const cudaError_t status :
       {checkEnd(copy->srcPtr, copy->srcPos, *copy, fromDevice), checkEnd(copy->dstPtr, copy->dstPos, *copy, toDevice)})
    if (status != cudaSuccess)
      return fail(status);
  for (size_t z = 0; z < extent.depth; ++z)
    for (size_t y = 0; y < extent.height; ++y)
      std::memcpy(rowAt(copy->dstPtr, copy->dstPos, y, z), rowAt(copy->srcPtr, copy->srcPos, y, z), extent.width);
  return cudaSuccess;
}

cudaError_t cudaMemcpy2D(void *to, size_t toPitch, const void *from, size_t fromPitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {const_cast<void *>(from), fromPitch, width, height};
  copy.dstPtr = {to, toPitch, width, height};
  copy.extent = {width, height, 1};
  copy.kind = kind;
  return cudaMemcpy3D(&copy);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpy2D(to, bytes, from, bytes, bytes, 1, kind);
}

cudaError_t cudaMemset(void *pointer, int value, size_t bytes) {
  if (bytes == 0)
    return cudaSuccess;
  const Location location = locate(pointer);
  if (location.type == cudaMemoryTypeUnregistered || bytes > location.bytesLeft)
    return fail(cudaErrorInvalidValue);
  std::memset(pointer, value, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return enqueue(stream, [=] { return cudaMemcpy(to, from, bytes, kind); });
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t toPitch, const void *from, size_t fromPitch, size_t width, size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  return enqueue(stream, [=] { return cudaMemcpy2D(to, toPitch, from, fromPitch, width, height, kind); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *copy, cudaStream_t stream) {
  return enqueue(stream, [parameters = *copy] { return cudaMemcpy3D(&parameters); });
}

cudaError_t cudaMemsetAsync(void *pointer, int value, size_t bytes, cudaStream_t stream) {
  return enqueue(stream, [=] { return cudaMemset(pointer, value, bytes); });
}
