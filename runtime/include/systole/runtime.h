/* What a C or C++ program may ask of the runtime. Its own names have a prefix, for the reason that host.h gives. */
#pragma once

#include <systole/data.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A cudaStream_t points to one of these; naming it here spares callers CUDA's headers. */
struct CUstream_st;

/** Makes this thread's regions run on `stream`. Null, the initial value, is CUDA's default stream. */
void systole_set_stream(struct CUstream_st * /*stream*/);
struct CUstream_st *systole_get_stream(void);

/** Frees the memory that the runtime keeps between calls. */
void systole_release_memory(void);

/** Told why the region at `file` and `line` cannot run. It may throw or exit; if it returns, the program aborts. */
typedef void (*systole_error_handler)(const char * /*file*/, int /*line*/, const char * /*message*/);

/** Sets the handler of all threads, and returns the previous one. Null, the initial value, just prints and aborts. */
systole_error_handler systole_set_error_handler(systole_error_handler /*handler*/);

/** As #pragma systole data: the bytes stay on the GPU until systole_exit_data is given the result, which may be null.
 */
#define systole_enter_data(first, bytes, use) systole_enter_data_at(first, bytes, use, #first, __FILE__, __LINE__)

/** As #pragma systole update. */
#define systole_update_host(first, bytes) systole_update_host_at(first, bytes, #first, __FILE__, __LINE__)
#define systole_update_device(first, bytes) systole_update_device_at(first, bytes, #first, __FILE__, __LINE__)

#ifdef __cplusplus
}

extern "C++" {
namespace systole {

/** Keeps that many elements on the GPU for as long as it lives. */
class Data {
public:
  template <class SystoleElement>
  Data(const SystoleElement *systole_first, __SIZE_TYPE__ systole_count, systole_use systole_how = SYSTOLE_INOUT,
       const char *systole_name = "data", const char *systole_file = __builtin_FILE(),
       int systole_line = __builtin_LINE())
      : systole_data_(systole_enter_data_at(systole_first, systole_count * sizeof(SystoleElement), systole_how,
                                            systole_name, systole_file, systole_line)) {}
  Data(Data &&systole_other) noexcept : systole_data_(systole_other.systole_data_) {
    systole_other.systole_data_ = nullptr;
  }
  Data &operator=(Data &&) = delete;
  ~Data() noexcept(false) { systole_exit_data(systole_data_); }

private:
  systole_data *systole_data_;
};

template <class SystoleElement>
void updateHost(const SystoleElement *systole_first, __SIZE_TYPE__ systole_count,
                const char *systole_file = __builtin_FILE(), int systole_line = __builtin_LINE()) {
  systole_update_host_at(systole_first, systole_count * sizeof(SystoleElement), "data", systole_file, systole_line);
}

template <class SystoleElement>
void updateDevice(const SystoleElement *systole_first, __SIZE_TYPE__ systole_count,
                  const char *systole_file = __builtin_FILE(), int systole_line = __builtin_LINE()) {
  systole_update_device_at(systole_first, systole_count * sizeof(SystoleElement), "data", systole_file, systole_line);
}

} /* namespace systole */
}
#endif
