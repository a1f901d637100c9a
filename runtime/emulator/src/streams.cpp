#include "driver.h"
#include "errors.h"

#include <cstring>

using namespace systole::emulator;

/// Only the identity, since a reset destroys a stream but not its handle.
struct CUstream_st {
  StreamId id;
};

namespace systole::emulator {
namespace {

/// A GPU's queues are as finite: a launch then waits for room.
constexpr size_t kMostQueued = 1024;

StreamId addStream(bool isBlocking) {
  const StreamId id = ++driver().lastStream;
  Stream &stream = driver().streams[id];
  stream.id = id, stream.isBlocking = isBlocking;
  return id;
}

Stream *streamOf(StreamId id) {
  const auto found = driver().streams.find(id);
  return found == driver().streams.end() ? nullptr : &found->second;
}

bool isReached(Milestone milestone) {
  const Stream *stream = streamOf(milestone.stream); // One that is gone has done all of its work.
  return !stream || stream->done >= milestone.count;
}

void advance(Lock &lock, Milestone milestone) {
  while (!isReached(milestone)) {
    Stream &stream = *streamOf(milestone.stream);
    if (stream.isBusy) {
      driver().workDone.wait(lock);
    } else if (const auto awaited = stream.queue[stream.next].awaited; awaited && !isReached(*awaited)) {
      advance(lock, *awaited);
    } else {
      Work work = std::move(stream.queue[stream.next]);
      stream.isBusy = true;
      lock.unlock();
      if (work.action)
        std::exchange(work.action, {})();
      if (work.fill.bytes > 0)
        std::memset(work.fill.first, work.fill.value, work.fill.bytes);
      lock.lock();
      stream.isBusy = false, ++stream.done, ++stream.next;
      if (stream.next == stream.queue.size() || stream.next >= kMostQueued)
        stream.queue.erase(stream.queue.begin(),
                           stream.queue.begin() + static_cast<long>(std::exchange(stream.next, 0)));
      driver().workDone.notify_all();
    }
  }
}

/// What comes next on the default stream follows all blocking streams, and they follow it.
cudaError_t takeTurn(Stream &stream) {
  if (cudaGraph_t capture = captureBlocking(stream))
    return spoil(capture, cudaErrorStreamCaptureImplicit);
  for (const auto &[id, other] : driver().streams)
    if (id != stream.id && !other.isIdle() && stream.isBlocking && other.isBlocking &&
        (stream.id == driver().defaultStream || id == driver().defaultStream))
      stream.queue.push_back({{}, {}, other.end()});
  return cudaSuccess;
}

template <class Wait> cudaError_t atEndOf(cudaStream_t handle, Wait wait) {
  Lock lock(driver().mutex);
  Stream *stream = findStream(handle);
  if (!stream)
    return fail(cudaErrorInvalidResourceHandle);
  if (stream->capture)
    return spoil(stream->capture, cudaErrorStreamCaptureUnsupported);
  if (stream->id == driver().defaultStream)
    if (const cudaError_t status = takeTurn(*stream); status != cudaSuccess)
      return status;
  const Milestone end = stream->end();
  lock.unlock();
  return wait(end);
}

} // namespace

Stream *findStream(cudaStream_t handle) {
  if (handle && handle != cudaStreamLegacy && handle != cudaStreamPerThread)
    return streamOf(handle->id);
  StreamId &id =
      handle == cudaStreamPerThread ? driver().threadStreams[std::this_thread::get_id()] : driver().defaultStream;
  if (!streamOf(id))
    id = addStream(true);
  return streamOf(id);
}

cudaGraph_t captureBlocking(const Stream &stream) {
  for (const auto &[id, other] : driver().streams)
    if (stream.id == driver().defaultStream && other.isBlocking && other.capture)
      return other.capture;
  return nullptr;
}

cudaError_t enqueue(cudaStream_t handle, Work work) {
  if (const cudaError_t status = admit(); status != cudaSuccess)
    return status;
  Lock lock(driver().mutex);
  Stream *stream = findStream(handle);
  if (!stream)
    return fail(cudaErrorInvalidResourceHandle);
  if (stream->capture)
    return stream->capture->work.push_back(std::move(work)), cudaSuccess;
  if (const cudaError_t status = takeTurn(*stream); status != cudaSuccess)
    return status;
  stream->queue.push_back(std::move(work));
  if (const Milestone end = stream->end(); end.count > kMostQueued)
    advance(lock, {end.stream, end.count - kMostQueued});
  return cudaSuccess;
}

cudaError_t finishStream(cudaStream_t handle) {
  return atEndOf(handle, [](Milestone end) { return finishUpTo(end), cudaSuccess; });
}

// The newest first, which exposes a stream that should have waited for an older one.
void finishAllStreams() {
  Lock lock(driver().mutex);
  std::vector<Milestone> ends;
  for (auto stream = driver().streams.rbegin(); stream != driver().streams.rend(); ++stream)
    if (!stream->second.isIdle())
      ends.push_back(stream->second.end());
  for (const Milestone end : ends)
    advance(lock, end);
}

void finishUpTo(Milestone milestone) {
  Lock lock(driver().mutex);
  advance(lock, milestone);
}

cudaError_t query(Milestone milestone) {
  Lock lock(driver().mutex);
  if (Stream *stream = streamOf(milestone.stream); !isReached(milestone) && stream->queried < milestone.count)
    return stream->queried = milestone.count, cudaErrorNotReady;
  advance(lock, milestone);
  return cudaSuccess;
}

} // namespace systole::emulator

cudaError_t cudaStreamCreate(cudaStream_t *stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
  if (const cudaError_t status = admit(); status != cudaSuccess)
    return status;
  const Lock lock(driver().mutex);
  *stream = new CUstream_st{addStream((flags & cudaStreamNonBlocking) == 0)};
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  if (!stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread)
    return fail(cudaErrorInvalidResourceHandle);
  Lock lock(driver().mutex);
  if (const Stream *found = findStream(stream))
    advance(lock, found->end());
  driver().streams.erase(stream->id);
  delete stream;
  return admit();
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long *id) {
  const Lock lock(driver().mutex);
  const Stream *found = findStream(stream);
  if (!found)
    return fail(cudaErrorInvalidResourceHandle);
  if (found->capture)
    return spoil(found->capture, cudaErrorStreamCaptureUnsupported);
  if (cudaGraph_t capture = captureBlocking(*found))
    return spoil(capture, cudaErrorStreamCaptureImplicit);
  *id = found->id;
  return admit();
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const cudaError_t status = admitUnsafe();
  return status == cudaSuccess ? finishStream(stream) : status;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  const cudaError_t status = admitUnsafe();
  return status == cudaSuccess ? atEndOf(stream, query) : status;
}

cudaError_t cudaDeviceSynchronize() {
  if (const cudaError_t status = admit(); status != cudaSuccess)
    return status;
  if (const Lock lock(driver().mutex); !driver().captures.empty()) // in whichever mode
    return spoil(driver().captures.front(), cudaErrorStreamCaptureUnsupported);
  finishAllStreams();
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data) {
  return enqueue(stream, {[=] { function(data); }});
}
