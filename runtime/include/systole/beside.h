// Two kernels that need nothing of each other, on two streams.
#pragma once

#include <systole/runtime.h>

namespace systole {

/// What is launched between enter() and join() may run at the same time as what was launched since it was made. Under
/// graph capture, the two become parallel branches.
class Beside {
public:
  Beside(const char *file, int line);
  Beside(const Beside &) = delete;
  Beside &operator=(const Beside &) = delete;
  ~Beside() { systole_set_stream(main_); }

  void enter();
  void join();

private:
  struct Lane;

  const char *file_;
  int line_;
  CUstream_st *main_;
  Lane *lane_; // null if the two must take turns
};

} // namespace systole
