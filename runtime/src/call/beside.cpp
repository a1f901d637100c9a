#include "stream.h"

#include <systole/beside.h>

#include <map>

namespace systole {

using namespace detail;

/// Each thread has one for each device that it uses.
struct Beside::Lane {
  static inline thread_local bool haveEnded = false; // Static destructors run after a thread's own.

  unsigned long long context = 0;
  cudaStream_t stream = nullptr, lastMain = nullptr;
  cudaEvent_t event = nullptr;

  Lane() = default;
  Lane(const Lane &) = delete;
  Lane &operator=(const Lane &) = delete;
  ~Lane() {
    haveEnded = true;
    if (stream && currentContextId() == context)
      cudaEventDestroy(event), cudaStreamDestroy(stream);
  }

  static Lane *ofThread(Site site) {
    if (haveEnded)
      return nullptr;
    thread_local std::map<int, Lane> lanes;
    Lane &lane = lanes[currentDevice(site)];
    const unsigned long long context = currentContextId();
    if (!lane.stream || context != lane.context) {
      checkCuda(site, cudaEventCreateWithFlags(&lane.event, cudaEventDisableTiming), "create", "an event");
      checkCuda(site, cudaStreamCreateWithFlags(&lane.stream, cudaStreamNonBlocking), "create", "a stream");
      lane.context = context;
    }
    // Until another stream's capture ends, the lane is part of it, and would draw this stream in.
    if (lane.lastMain != systole_get_stream() && isCapturing(site, lane.stream))
      return nullptr;
    lane.lastMain = systole_get_stream();
    return &lane;
  }

  void order(Site site, cudaStream_t earlier, cudaStream_t later) const {
    checkCuda(site, cudaEventRecord(event, earlier), "record", "an event");
    checkCuda(site, cudaStreamWaitEvent(later, event), "wait for", "an event");
  }
};

Beside::Beside(const char *file, int line)
    : file_(file), line_(line), main_(systole_get_stream()), lane_(Lane::ofThread({file, line})) {
  if (lane_)
    lane_->order({file, line}, main_, lane_->stream);
}

void Beside::enter() { systole_set_stream(lane_ ? lane_->stream : main_); }

void Beside::join() {
  systole_set_stream(main_);
  if (lane_)
    lane_->order({file_, line_}, lane_->stream, main_);
}

} // namespace systole
