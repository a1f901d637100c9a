#include "memory_kind.h"

#include "driver.h"
#include "host_memory.h"
#include "lifetime.h"

namespace systole::detail {
namespace {

/// For what CUDA cannot be asked about: the device's addresses are those that the host cannot read.
Whereabouts tryToRead(const void *pointer) {
  char byte = 0;
  return copyReadable(&byte, pointer, 1) == 0 ? Whereabouts{Memory::Device, pointer} : Whereabouts{};
}

bool isMapped(Site site, const void *pointer) {
  cudaPointerAttributes attributes{};
  checkCuda(site, cudaPointerGetAttributes(&attributes, pointer), "locate", "an array");
  return attributes.devicePointer &&
         (attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged);
}

/// The last byte from `inside` towards `outside` that is mapped. Allocations may adjoin, and one that is made by
/// cuMemAddressReserve need not be mapped to its end.
Index lastMapped(Site site, Address base, Index inside, Index outside) {
  const Index step = outside < inside ? -1 : 1;
  while (inside != outside && isMapped(site, byteAt(base, inside + step))) {
    inside += step;
    const Interval allocation = addressesOf(-base, allocationAround(byteAt(base, inside)));
    Index last = allocation.empty() ? outside : std::clamp(outside, allocation.begin, allocation.end - 1);
    if (isMapped(site, byteAt(base, last)))
      inside = last;
    while (std::abs(last - inside) > 1) {
      const Index middle = inside + (last - inside) / 2;
      (isMapped(site, byteAt(base, middle)) ? inside : last) = middle;
    }
  }
  return inside;
}

} // namespace

Interval allocatedAround(Site site, Address base, Index inside, Interval wanted) {
  if (!isCudaUp() || !isMapped(site, byteAt(base, inside))) // CUDA does not know yet what a capture allocates.
    return wanted;
  return {lastMapped(site, base, inside, wanted.begin), lastMapped(site, base, inside, wanted.end - 1) + 1};
}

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
