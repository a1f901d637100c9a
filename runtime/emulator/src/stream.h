// A stream puts its work off until something waits for it, which is as late as a GPU may do it.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <optional>
#include <thread>
#include <vector>

namespace systole::emulator {

using StreamId = unsigned long long;

/// The moment at which a stream has done this many pieces of work.
struct Milestone {
  StreamId stream;
  size_t count;
};

struct Fill {
  void *first;
  int value;
  size_t bytes;
};

/// One of the three. A Fill is no Action, so that a call that clears a workspace can be seen to take no heap.
struct Work {
  using Action = std::function<void()>;
  Action action = {};
  Fill fill = {};
  std::optional<Milestone> awaited = {};
};

struct Stream {
  StreamId id = 0;
  bool isBlocking = true; // It takes turns with the default stream.
  bool isBusy = false;    // A thread is doing its next piece of work.
  std::vector<Work> queue;
  size_t next = 0, done = 0; // in `queue`, and in all
  size_t queried = 0;        // The program has been told that this much is not ready.
  cudaGraph_t capture = nullptr;

  Milestone end() const { return {id, done + queue.size() - next}; }
  bool isIdle() const { return next == queue.size(); }
};

/// Null for a handle that names none. The driver must be locked.
Stream *findStream(cudaStream_t handle);

/// For the default stream, the capture of a stream that it would take turns with. The driver must be locked.
cudaGraph_t captureBlocking(const Stream &stream);

/// Adds to the stream, or to the graph that it is capturing.
cudaError_t enqueue(cudaStream_t handle, Work work);

/// These do work that was put off. Each is an error during a capture that the work would have to wait for.
cudaError_t finishStream(cudaStream_t handle);
void finishAllStreams();
void finishUpTo(Milestone milestone);

/// Says "not ready" once, and then does the work: a program that polls is waiting.
cudaError_t query(Milestone milestone);

/// Makes the capture fail at its end, and returns the error. The driver must be locked.
cudaError_t spoil(cudaGraph_t capture, cudaError_t error);

} // namespace systole::emulator

/// What a capture has recorded, from all of its streams, in order.
struct CUgraph_st {
  std::vector<systole::emulator::Work> work;
  cudaStreamCaptureMode mode;
  std::thread::id thread;
  bool isSpoiled = false;
};
