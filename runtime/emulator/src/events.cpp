#include "driver.h"
#include "errors.h"

#include <algorithm>
#include <chrono>

using namespace systole::emulator;

struct CUevent_st {
  using Time = std::chrono::steady_clock::time_point;

  bool isTimed;
  std::optional<Milestone> recorded = {};
  cudaGraph_t capture = nullptr; // instead: a stream that waits for it joins this
  Time time = {};
};

namespace {

template <class Wait> cudaError_t waitFor(cudaEvent_t event, Wait wait) {
  if (const cudaError_t status = admitUnsafe(); status != cudaSuccess)
    return status;
  if (!event)
    return fail(cudaErrorInvalidResourceHandle);
  Lock lock(driver().mutex);
  const std::optional<Milestone> recorded = event->recorded;
  lock.unlock();
  return recorded ? wait(*recorded) : cudaSuccess;
}

} // namespace

cudaError_t cudaEventCreate(cudaEvent_t *event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  const cudaError_t status = admit();
  *event = status == cudaSuccess ? new CUevent_st{(flags & cudaEventDisableTiming) == 0} : nullptr;
  return status;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  if (!event)
    return fail(cudaErrorInvalidResourceHandle);
  if (event->isTimed && event->recorded)
    finishUpTo(*event->recorded);
  delete event;
  return admit();
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  if (!event)
    return fail(cudaErrorInvalidResourceHandle);
  cudaStreamCaptureStatus capturing = cudaStreamCaptureStatusNone;
  cudaStreamIsCapturing(stream, &capturing);
  Work stamp;
  if (event->isTimed && capturing == cudaStreamCaptureStatusNone) {
    if (event->recorded) // On another stream, that stamp might come last.
      finishUpTo(*event->recorded);
    stamp.action = [event] { event->time = std::chrono::steady_clock::now(); };
  }
  if (const cudaError_t status = enqueue(stream, std::move(stamp)); status != cudaSuccess)
    return status;
  const Lock lock(driver().mutex);
  const Stream &found = *findStream(stream);
  event->capture = found.capture;
  event->recorded = found.capture ? std::nullopt : std::optional(found.end());
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  Lock lock(driver().mutex);
  Stream *found = findStream(stream);
  if (!event || !found)
    return fail(cudaErrorInvalidResourceHandle);
  if (std::count(driver().captures.begin(), driver().captures.end(), event->capture) != 0)
    return found->capture = event->capture, admit();
  if (found->capture && event->recorded)
    return spoil(found->capture, cudaErrorStreamCaptureIsolation);
  const std::optional<Milestone> recorded = event->recorded;
  lock.unlock();
  return enqueue(stream, {{}, {}, recorded});
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return waitFor(event, [](Milestone recorded) { return finishUpTo(recorded), cudaSuccess; });
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return waitFor(event, query); }

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  for (cudaEvent_t event : {start, end}) {
    if (!event || !event->isTimed || !event->recorded)
      return fail(cudaErrorInvalidResourceHandle);
    if (const cudaError_t status = cudaEventQuery(event); status != cudaSuccess)
      return status;
  }
  *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
  return cudaSuccess;
}
