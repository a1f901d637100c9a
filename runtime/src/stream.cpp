#include <systole/runtime.h>

namespace {
thread_local CUstream_st *currentStream = nullptr;
} // namespace

void systole_set_stream(CUstream_st *stream) { currentStream = stream; }

CUstream_st *systole_get_stream() { return currentStream; }
