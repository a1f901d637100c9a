// What CUDA's driver holds for a process, and the rules on when it may be called.
#pragma once

#include "allocation.h"
#include "stream.h"

#include <condition_variable>
#include <map>
#include <mutex>

namespace systole::emulator {

struct Driver {
  std::mutex mutex; // guards all of this, and is not held while work is done
  std::condition_variable workDone;

  std::map<std::uintptr_t, Allocation, std::greater<>> allocations; // descending: lower_bound finds the owner
  size_t usedBytes = 0;

  unsigned long long context = 1; // A reset makes a new one.
  std::map<StreamId, Stream> streams;
  StreamId lastStream = 0, defaultStream = 0;
  std::map<std::thread::id, StreamId> threadStreams;
  std::vector<cudaGraph_t> captures; // those under way
};

Driver &driver();

using Lock = std::unique_lock<std::mutex>;

/// Each call asks one of these first. Like CUDA's runtime, the emulator starts in a constructor, and shuts down in an
/// exit handler that its first use registers.
cudaError_t admit();

/// For the few calls that do not give the thread a context. Without one, it can reach no memory.
cudaError_t admitWithoutContext();
bool hasContext();

/// For a call that allocates, frees or waits. A capture may forbid that, and is then spoiled.
cudaError_t admitUnsafe();

} // namespace systole::emulator
