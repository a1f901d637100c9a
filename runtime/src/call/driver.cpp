#include "driver.h"

#include <dlfcn.h>

namespace systole::detail {

#ifdef SYSTOLE_EMULATOR

unsigned long long contextId() { return emulator::contextId(); }

Interval allocationAround(const void *pointer) {
  const emulator::AddressRange range = emulator::rangeAround(pointer);
  return addressesOf(range.start, {0, static_cast<Index>(range.bytes)});
}

#else

namespace {

template <class... Parameters> auto driverFunction(const char *name) {
  return reinterpret_cast<int (*)(Parameters...)>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), name));
}

} // namespace

unsigned long long contextId() {
  static const auto cuCtxGetId = driverFunction<void *, unsigned long long *>("cuCtxGetId");
  unsigned long long id = 0;
  return cuCtxGetId(nullptr, &id) == 0 ? id + 1 : 0;
}

// cuMemGetAddressRange does not take managed memory.
Interval allocationAround(const void *pointer) {
  static const auto cuPointerGetAttributes =
      driverFunction<unsigned, int *, void **, Address>("cuPointerGetAttributes");
  int attributes[] = {11, 12}; // CU_POINTER_ATTRIBUTE_RANGE_START_ADDR and CU_POINTER_ATTRIBUTE_RANGE_SIZE
  Address start = 0;
  size_t bytes = 0;
  void *values[] = {&start, &bytes};
  if (cuPointerGetAttributes(2, attributes, values, addressOf(pointer)) != 0)
    return {};
  return addressesOf(start, {0, static_cast<Index>(bytes)});
}

#endif

} // namespace systole::detail
