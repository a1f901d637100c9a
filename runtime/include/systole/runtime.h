/* What a C or C++ program may ask of the runtime. Host files start with this, so it includes no system header. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/** A cudaStream_t points to one of these; naming it here spares callers CUDA's headers. */
struct CUstream_st;

/** Makes this thread's regions run on `stream`. Null, the initial value, is CUDA's default stream. */
void systole_set_stream(struct CUstream_st *stream);
struct CUstream_st *systole_get_stream(void);

/** Frees the memory that the runtime keeps between calls. */
void systole_release_memory(void);

/** Told why the region at `file` and `line` cannot run. It may throw or exit; if it returns, the program aborts. */
typedef void (*systole_error_handler)(const char *file, int line, const char *message);

/** Sets the handler of all threads, and returns the previous one. Null, the initial value, just prints and aborts. */
systole_error_handler systole_set_error_handler(systole_error_handler handler);

/** Which way a section is copied: in on entry, and what regions wrote out on exit. */
typedef enum systole_use { SYSTOLE_INOUT, SYSTOLE_IN, SYSTOLE_OUT, SYSTOLE_SCRATCH } systole_use;

typedef struct systole_data systole_data;

/** As #pragma systole data: the bytes stay on the GPU until systole_exit_data is given the result, which may be null.
 */
#define systole_enter_data(first, bytes, use) systole_enter_data_at(first, bytes, use, #first, __FILE__, __LINE__)
void systole_exit_data(systole_data *data);

/** As #pragma systole update. */
#define systole_update_host(first, bytes) systole_update_host_at(first, bytes, #first, __FILE__, __LINE__)
#define systole_update_device(first, bytes) systole_update_device_at(first, bytes, #first, __FILE__, __LINE__)

/* The same, with the name and the place that messages give. */
systole_data *systole_enter_data_at(const volatile void *first, __SIZE_TYPE__ bytes, systole_use use, const char *name,
                                    const char *file, int line);
void systole_update_host_at(const volatile void *first, __SIZE_TYPE__ bytes, const char *name, const char *file,
                            int line);
void systole_update_device_at(const volatile void *first, __SIZE_TYPE__ bytes, const char *name, const char *file,
                              int line);

#ifdef __cplusplus
}

extern "C++" {
namespace systole {

/** Keeps `count` elements on the GPU for as long as it lives. */
class Data {
public:
  template <class T>
  Data(const T *first, __SIZE_TYPE__ count, systole_use use = SYSTOLE_INOUT, const char *name = "data",
       const char *file = __builtin_FILE(), int line = __builtin_LINE())
      : data_(systole_enter_data_at(first, count * sizeof(T), use, name, file, line)) {}
  Data(Data &&other) noexcept : data_(other.data_) { other.data_ = nullptr; }
  Data &operator=(Data &&) = delete;
  ~Data() noexcept(false) { systole_exit_data(data_); }

private:
  systole_data *data_;
};

template <class T>
void updateHost(const T *first, __SIZE_TYPE__ count, const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
  systole_update_host_at(first, count * sizeof(T), "data", file, line);
}

template <class T>
void updateDevice(const T *first, __SIZE_TYPE__ count, const char *file = __builtin_FILE(),
                  int line = __builtin_LINE()) {
  systole_update_device_at(first, count * sizeof(T), "data", file, line);
}

} /* namespace systole */
}
#endif
