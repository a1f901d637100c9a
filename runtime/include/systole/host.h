/* What a generated host file starts with. It includes no system header, so that the user's feature
 * macros still come first. A flag such as -DT=100 may define any ordinary word, so every name here, and in the other
 * headers of a host file, holds the word "systole". Only a macro's parameters are safe without. */
#pragma once

#include <systole/data.h>
#include <systole/version.h>

#ifndef SYSTOLE_ENABLED
#define SYSTOLE_ENABLED 1
#endif

#define SYSTOLE_STALE "the kernels were generated under another assumption; translate again with the compiler's flags: "
#ifdef __cplusplus
#define SYSTOLE_ASSUME(...) static_assert((__VA_ARGS__), SYSTOLE_STALE #__VA_ARGS__)
#else
#define SYSTOLE_ASSUME(...) __extension__ _Static_assert((__VA_ARGS__), SYSTOLE_STALE #__VA_ARGS__)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Around a region's original loop: resident data goes back to the GPU after it, and SYSTOLE_VERIFY compares. */
void *systole_begin_original(void);
void systole_end_original(void * /*original*/);

/* The size of a pragma's section, which must be contiguous. */
__SIZE_TYPE__ systole_section_bytes(const volatile void * /*first*/, const volatile void * /*last*/, long /*count*/,
                                    __SIZE_TYPE__ /*element_bytes*/, const char * /*name*/, const char * /*file*/,
                                    int /*line*/);

/* Around a marked statement that was split into regions and host code. Its arrays stay on the GPU, so the runtime is
 * told what is about to run: one of its regions, or host code that may touch memory. */
typedef struct systole_scope systole_scope;
typedef enum systole_effect { SYSTOLE_TEXT, SYSTOLE_READS, SYSTOLE_WRITES, SYSTOLE_UNKNOWN } systole_effect;
systole_scope *systole_begin_scope(const char * /*file*/, int /*line*/);
void systole_end_scope(systole_scope * /*scope*/);
void systole_before_region(systole_scope * /*scope*/);
/* The next call is of a function that was split too. It takes the scope, or null if it is called from elsewhere, with
 * which all of these do nothing. */
void systole_before_call(systole_scope * /*scope*/);
/* The same for one in another file, which has been split if the marker's address is not null. */
void systole_before_call_of(systole_scope * /*scope*/, const char * /*marker*/, const char * /*name*/);
systole_scope *systole_callers_scope(void);
/* The next statement exchanges the faces of grids, and touches no other cell. */
void systole_before_exchange(systole_scope * /*scope*/);
void systole_before_host(systole_scope * /*scope*/, systole_effect /*effect*/);
void systole_before_access(systole_scope * /*scope*/, const volatile void * /*first*/, __SIZE_TYPE__ /*bytes*/,
                           int /*writes*/);
void systole_before_string(systole_scope * /*scope*/, const char * /*text*/);
/* Around the life of a variable that is declared in there. Null stands for one whose end may do anything. A
 * pointer to const would make compilers warn that it has no value yet. */
void *systole_begin_variable(systole_scope * /*scope*/, void * /*first*/, __SIZE_TYPE__ /*bytes*/);
void *systole_begin_string(systole_scope * /*scope*/);
void systole_end_variable(void * /*variable*/);
/* The region that was just announced may leave this scalar's new value on the GPU. */
void systole_defer_scalar(systole_scope * /*scope*/, void * /*variable*/);
/* Host code is about to use such a scalar, or only to overwrite it. */
void systole_deliver_scalar(systole_scope * /*scope*/, void * /*variable*/);
void systole_discard_scalar(systole_scope * /*scope*/, void * /*variable*/);

#ifdef __cplusplus
}

/* Does what the cleanup attribute does in C, which nvcc does not offer in C++. */
template <class SystoleHandle, void (*SystoleEnd)(SystoleHandle *)> class SystoleGuard {
public:
  explicit SystoleGuard(SystoleHandle *systole_handle) : systole_handle_(systole_handle) {}
  SystoleGuard(const SystoleGuard &) = delete;
  SystoleGuard &operator=(const SystoleGuard &) = delete;
  ~SystoleGuard() noexcept(false) { SystoleEnd(systole_handle_); }
  operator SystoleHandle *() const { return systole_handle_; }

private:
  SystoleHandle *systole_handle_;
};

/* Declares `name`, and calls `end` on it however its block is left. */
#define SYSTOLE_GUARD(Handle, name, end, handle) const ::SystoleGuard<Handle, end> name(handle)
#define SYSTOLE_NULL nullptr
#define SYSTOLE_LONG(count) static_cast<long>(count)
#else
#define SYSTOLE_GUARD(Handle, name, end, handle)                                                                       \
  Handle *name __attribute__((__cleanup__(end##_of), __unused__)) = handle
#define SYSTOLE_NULL 0
#define SYSTOLE_LONG(count) ((long)(count))
static __inline__ void systole_end_original_of(void **systole_handle) { systole_end_original(*systole_handle); }
static __inline__ void systole_exit_data_of(systole_data **systole_handle) { systole_exit_data(*systole_handle); }
static __inline__ void systole_end_scope_of(systole_scope **systole_handle) { systole_end_scope(*systole_handle); }
static __inline__ void systole_end_variable_of(void **systole_handle) { systole_end_variable(*systole_handle); }
#endif

#define SYSTOLE_SCOPE(name)                                                                                            \
  SYSTOLE_GUARD(systole_scope, name, systole_end_scope, systole_begin_scope(__FILE__, __LINE__))
#define SYSTOLE_CALLERS_SCOPE(name) systole_scope *const name = systole_callers_scope()
#define SYSTOLE_VARIABLE(name, scope, first, bytes)                                                                    \
  SYSTOLE_GUARD(void, name, systole_end_variable, systole_begin_variable(scope, (void *)(first), bytes))
#define SYSTOLE_STRING(name, scope) SYSTOLE_GUARD(void, name, systole_end_variable, systole_begin_string(scope))
#define SYSTOLE_ORIGINAL(name) SYSTOLE_GUARD(void, name, systole_end_original, systole_begin_original())

/* The address and size of `count` elements, from `first` to `last`. Those of an empty section may not exist. */
#define SYSTOLE_ADDRESS(element, count) (SYSTOLE_LONG(count) > 0 ? &(element) : SYSTOLE_NULL)
#define SYSTOLE_SECTION(name, first, last, count)                                                                      \
  SYSTOLE_ADDRESS(first, count), systole_section_bytes(SYSTOLE_ADDRESS(first, count), SYSTOLE_ADDRESS(last, count),    \
                                                       SYSTOLE_LONG(count), sizeof(first), name, __FILE__, __LINE__)
#define SYSTOLE_DATA(guard, use, name, first, last, count)                                                             \
  SYSTOLE_GUARD(systole_data, guard, systole_exit_data,                                                                \
                systole_enter_data_at(SYSTOLE_SECTION(name, first, last, count), use, name, __FILE__, __LINE__))
#define SYSTOLE_UPDATE(side, name, first, last, count)                                                                 \
  systole_update_##side##_at(SYSTOLE_SECTION(name, first, last, count), name, __FILE__, __LINE__)
