/* What a generated host file starts with. It includes no system header, so that the user's feature
 * macros still come first. */
#pragma once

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
