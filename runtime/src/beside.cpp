#include "stream.h"

#include <systole/beside.h>

#include <map>

namespace systole {

using namespace detail;

/// Each thread has one for each device that it uses.
struct Beside::Lane {
  unsigned long long context = 0;
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;

  Lane() = default;
  Lane(const Lane &) = delete;
  Lane &operator=(const Lane &) = delete;
  ~Lane() {
    if (unsigned long long now = 0; stream && cudaStreamGetId(cudaStreamLegacy, &now) == cudaSuccess && now == context)
      cudaEventDestroy(event), cudaStreamDestroy(stream);
  }

  static Lane &ofThread(Site site) {
    thread_local std::map<int, Lane> lanes;
    Lane &lane = lanes[currentDevice(site)];
    unsigned long long context = lane.context; // A reset gives the device a new one, with a new default stream.
    if (!isCapturing(site))
      checkCuda(site, cudaStreamGetId(cudaStreamLegacy, &context), "identify", "the device's context");
    if (!lane.stream || context != lane.context) {
      checkCuda(site, cudaEventCreateWithFlags(&lane.event, cudaEventDisableTiming), "create", "an event");
      checkCuda(site, cudaStreamCreateWithFlags(&lane.stream, cudaStreamNonBlocking), "create", "a stream");
      lane.context = context;
    }
    return lane;
  }

  void order(Site site, cudaStream_t earlier, cudaStream_t later) const {
    checkCuda(site, cudaEventRecord(event, earlier), "record", "an event");
    checkCuda(site, cudaStreamWaitEvent(later, event), "wait for", "an event");
  }
};

Beside::Beside(const char *file, int line)
    : file_(file), line_(line), main_(systole_get_stream()), lane_(Lane::ofThread({file, line})) {
  lane_.order({file, line}, main_, lane_.stream);
}

void Beside::enter() { systole_set_stream(lane_.stream); }

void Beside::join() {
  systole_set_stream(main_);
  lane_.order({file_, line_}, lane_.stream, main_);
}

} // namespace systole
