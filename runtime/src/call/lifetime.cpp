#include "lifetime.h"

#include "../residency/data_scope.h"
#include "process.h"

#include <systole/runtime.h>

#include <pthread.h>

#include <cstdlib>
#include <thread>

namespace systole::detail {
namespace {

// Each copy of the runtime has a copy of CUDA's, so these are not the process's.
enum class Phase : std::uint8_t {
  Starting,
  Running,
  Watched, // CUDA has been used, and beforeShutdown is still to run
  Forked,  // from a process in which it had been
  Ended
};
std::atomic<Phase> phase{Phase::Starting};
std::atomic<std::thread::id> exitingThread{};

/// Right after the kernels are registered (registration.h), and so right before they are unregistered too.
[[gnu::constructor(152)]] void startRuntime() {
  phase = Phase::Running;
  std::atexit([] { phase = Phase::Ended; });
  pthread_atfork(nullptr, nullptr, [] { phase = phase == Phase::Watched ? Phase::Forked : phase.load(); });
}

/// Older handlers may still find CUDA running. If they use it, this is registered again, and runs next.
void beforeShutdown() {
  if (phase == Phase::Forked)
    return;
  exitingThread = std::this_thread::get_id();
  phase = Phase::Running;
  if (thisThread().isInErrorHandler) // It has called exit, perhaps with the lock held.
    return;
  const std::lock_guard lock(dataScopes().mutex);
  dataScopes().residents.forEachIn(kEverywhere, [](Resident &resident) { resident.rescue(); });
}

/// Only dlclose runs this before the exit handlers. It may be the last library that could use the memory.
[[gnu::destructor]] void unloadRuntime() {
  if (phase == Phase::Watched)
    systole_release_memory();
}

} // namespace

const char *whyCudaIsDown() {
  Phase seen = phase;
  if (seen == Phase::Watched)
    return nullptr;
  if (seen == Phase::Starting)
    return "CUDA has not started yet";
  if (seen == Phase::Forked)
    return "CUDA does not survive a fork";
  if (int device = 0; seen == Phase::Ended || cudaGetDevice(&device) == cudaErrorCudartUnloading)
    return "CUDA has shut down";
  // Another thread could keep the program from ever ending.
  const std::thread::id exiting = exitingThread;
  if ((exiting == std::thread::id() || exiting == std::this_thread::get_id()) &&
      phase.compare_exchange_strong(seen, Phase::Watched))
    std::atexit(beforeShutdown);
  return nullptr;
}

} // namespace systole::detail
