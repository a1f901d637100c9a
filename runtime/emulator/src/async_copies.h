// One thread's asynchronous copies into shared memory. Each lands only when the thread waits for its group, and until
// then its target holds poison.
#pragma once

#include "allocation.h"

#include <cstring>
#include <vector>

namespace systole::emulator {

class AsyncCopies {
public:
  void hold(void *to, size_t bytes) {
    Copy &copy = copies_.emplace_back(Copy{to, groups_, static_cast<unsigned>(bytes), {}});
    std::memcpy(copy.value, to, bytes);
    std::memset(to, kPoison, bytes);
  }

  void commit() { ++groups_; }

  void await(unsigned pending) {
    auto copy = copies_.begin();
    for (; copy != copies_.end() && copy->group + pending < groups_; ++copy)
      std::memcpy(copy->to, copy->value, copy->bytes);
    copies_.erase(copies_.begin(), copy);
  }

  void drop() { copies_.clear(), groups_ = 0; }

private:
  struct Copy {
    void *to;
    unsigned group, bytes;
    unsigned char value[16];
  };

  std::vector<Copy> copies_;
  unsigned groups_ = 0;
};

} // namespace systole::emulator
