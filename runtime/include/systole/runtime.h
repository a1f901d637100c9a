// What a C or C++ program may ask of the runtime.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/// A cudaStream_t points to one of these; naming it here spares callers CUDA's headers.
struct CUstream_st;

/// Makes this thread's regions run on `stream`. Null, the initial value, is CUDA's default stream.
void systole_set_stream(struct CUstream_st *stream);
struct CUstream_st *systole_get_stream(void);

/// Frees the device memory that the runtime keeps between calls.
void systole_release_memory(void);

/// Told why the region at `file` and `line` cannot run. It may throw or exit; if it returns, the program aborts.
typedef void (*systole_error_handler)(const char *file, int line, const char *message);

/// Sets the handler of all threads, and returns the previous one. Null, the initial value, just prints and aborts.
systole_error_handler systole_set_error_handler(systole_error_handler handler);

#ifdef __cplusplus
}
#endif
