#include "driver.h"

#include "../../src/call/process.h"
#include "errors.h"

#include <atomic>
#include <cstdlib>

namespace systole::emulator {
namespace {

std::atomic<cudaError_t> standing{cudaErrorInitializationError};
thread_local bool isBound = false;
thread_local cudaStreamCaptureMode threadMode = cudaStreamCaptureModeGlobal;

/// A library that is being unloaded must also leave none of its kernels on a stream.
void shutDown() {
  if (standing == cudaSuccess)
    finishAllStreams();
  standing = cudaErrorCudartUnloading;
}

[[gnu::constructor(150)]] void startEmulator() { standing = cudaSuccess; }

} // namespace

Driver &driver() {
  static Driver &instance = detail::processWide<Driver>("emulated driver");
  return instance;
}

unsigned long long contextId() { return driver().context; }

bool hasContext() { return isBound; }

cudaError_t admit() {
  isBound = true;
  return admitWithoutContext();
}

cudaError_t admitWithoutContext() {
  if (const cudaError_t status = standing; status != cudaSuccess)
    return fail(status);
  [[maybe_unused]] static const int registered = std::atexit(shutDown);
  return cudaSuccess;
}

cudaError_t admitUnsafe() {
  if (const cudaError_t status = admit(); status != cudaSuccess || threadMode == cudaStreamCaptureModeRelaxed)
    return status;
  const Lock lock(driver().mutex);
  cudaError_t status = cudaSuccess;
  for (cudaGraph_t capture : driver().captures)
    if (capture->thread == std::this_thread::get_id()
            ? capture->mode != cudaStreamCaptureModeRelaxed
            : capture->mode == cudaStreamCaptureModeGlobal && threadMode == cudaStreamCaptureModeGlobal)
      status = spoil(capture, cudaErrorStreamCaptureUnsupported);
  return status;
}

} // namespace systole::emulator

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode) {
  std::swap(*mode, systole::emulator::threadMode);
  return systole::emulator::admitWithoutContext();
}
