#include "memory_kind.h"

#include "host_memory.h"
#include "lifetime.h"

namespace systole::detail {
namespace {

/// For what CUDA cannot be asked about: the device's addresses are those that the host cannot read.
Whereabouts tryToRead(const void *pointer) {
  char byte = 0;
  return copyReadable(&byte, pointer, 1) == 0 ? Whereabouts{Memory::Device, pointer} : Whereabouts{};
}

} // namespace

Whereabouts whereaboutsOf(Site site, const char *name, const void *pointer) {
  if (!isCudaUp())
    return tryToRead(pointer);
  cudaPointerAttributes attributes{};
  checkCuda(site, cudaPointerGetAttributes(&attributes, pointer), "locate", name);
  if (attributes.type == cudaMemoryTypeUnregistered) // as is what a capture allocates, until its graph runs
    return isCapturing(site) ? tryToRead(pointer) : Whereabouts{};
  if (!attributes.devicePointer) { // A new thread reaches nothing until some call has given it a context.
    currentContextId();
    checkCuda(site, cudaPointerGetAttributes(&attributes, pointer), "locate", name);
  }
  if (attributes.type == cudaMemoryTypeHost)
    return {Memory::Host, attributes.devicePointer ? attributes.devicePointer : pointer};
  if (attributes.type == cudaMemoryTypeManaged)
    return {Memory::Managed, pointer};
  if (!attributes.devicePointer)
    raiseError(site, quoted(name) + " is on GPU " + std::to_string(attributes.device) +
                         ", which this thread's current one, " + std::to_string(currentDevice(site)) +
                         ", cannot reach");
  return {Memory::Device, pointer};
}

} // namespace systole::detail
