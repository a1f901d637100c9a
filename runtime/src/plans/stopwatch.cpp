#include "stopwatch.h"

#include "../call/stream.h"

#include <limits>

namespace systole::detail {

Stopwatch::Stopwatch(Site site) {
  for (cudaEvent_t *event : {&start_, &end_})
    checkCuda(site, cudaEventCreate(event), "create", "an event");
  checkCuda(site, cudaEventRecord(start_, systole_get_stream()), "record", "an event");
  context_ = currentContextId();
}

Stopwatch::~Stopwatch() {
  if (context_ != currentContextId())
    return;
  for (cudaEvent_t event : {start_, end_})
    cudaEventDestroy(event);
}

void Stopwatch::stop() { cudaEventRecord(end_, systole_get_stream()); }

std::optional<double> Stopwatch::seconds() const {
  constexpr double kFailed = std::numeric_limits<double>::infinity();
  if (context_ != currentContextId())
    return kFailed;
  const OutsideCapture outside;
  const cudaError_t earlier = cudaPeekAtLastError();
  float milliseconds = 0;
  const cudaError_t status = cudaEventElapsedTime(&milliseconds, start_, end_);
  if (status == cudaSuccess)
    return milliseconds / 1e3;
  if (earlier == cudaSuccess) // The program's own next check should not find ours.
    cudaGetLastError();
  return status == cudaErrorNotReady ? std::nullopt : std::optional(kFailed);
}

} // namespace systole::detail
