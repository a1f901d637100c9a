// How the tuner sees the calls that a launcher makes.
#pragma once

#include "state.h"

namespace systole::detail {

class Observer {
public:
  /// For as long as it lives, of this thread's calls.
  Observer() { current = this; }
  Observer(const Observer &) = delete;
  Observer &operator=(const Observer &) = delete;
  virtual ~Observer() { current = nullptr; }

  /// The arrays are on the device, and nothing has been launched.
  virtual void beforeKernels(CallState & /*call*/) {}
  /// All kernels are queued. True ends the call there, with nothing copied out or handed back.
  virtual bool afterKernels(CallState &call) = 0;

  static inline thread_local Observer *current = nullptr;
};

} // namespace systole::detail
