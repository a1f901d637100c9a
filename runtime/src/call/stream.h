// Where the calling thread's work goes.
#pragma once

#include "report.h"

#include <systole/runtime.h>

#include <optional>

namespace systole::detail {

int currentDevice(Site site);

/// Unlike a handle, it is never given to a later stream. It may not be asked for during a capture.
unsigned long long currentStreamId(Site site);

/// Of the thread's current context, which a reset of the device replaces. Zero if there is none.
unsigned long long currentContextId();

/// Whether work on the stream is being recorded into a graph, instead of run.
bool isCapturing(Site site, cudaStream_t stream = systole_get_stream());

/// Keeps that answer for the thread's present stream while it lives, since a call asks many times.
class StreamFacts {
public:
  StreamFacts();
  StreamFacts(const StreamFacts &) = delete;
  StreamFacts &operator=(const StreamFacts &) = delete;
  ~StreamFacts();

private:
  friend bool isCapturing(Site site, cudaStream_t stream);

  StreamFacts *outer_;
  cudaStream_t stream_ = systole_get_stream();
  std::optional<bool> isCapturing_;
};

/// Null if the thread's stream can take work.
const char *whyStreamIsUnusable();

/// While any thread captures a graph, CUDA forbids all others to allocate, free and wait, unless they say that this has
/// nothing to do with the graph. It says so for as long as it lives.
class OutsideCapture {
public:
  OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  OutsideCapture(const OutsideCapture &) = delete;
  OutsideCapture &operator=(const OutsideCapture &) = delete;
  ~OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// Raises an error during a capture, since `name` would have to cross between host and device.
void refuseCapture(Site site, const char *name);

void waitForStream(Site site);

} // namespace systole::detail
