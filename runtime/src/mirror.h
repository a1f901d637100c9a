// Device memory for the second copy of an array. Each thread keeps what it has used, so that its next call
// allocates nothing, and reuses it only on the same stream, where work is in order.
#pragma once

#include "device_buffer.h"

namespace systole::detail {

class Mirror {
public:
  Mirror(Site site, const char *name, Index bytes);
  Mirror(const Mirror &) = delete;
  Mirror &operator=(const Mirror &) = delete;
  ~Mirror();

  Address address() const { return addressOf(memory_.buffer.get()); }

  struct Memory {
    DeviceBuffer buffer;
    Index bytes = 0;
    int device = 0;
    cudaStream_t stream = nullptr;
  };

private:
  Memory memory_;
};

} // namespace systole::detail
