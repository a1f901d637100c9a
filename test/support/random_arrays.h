// Makes and reports the arrays of the random programs. Valid as C and as C++.
//
// An element is described by a letter for each member, as in Python's struct module: "f", or "Bdi" for a struct.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// NOLINTBEGIN(performance-enum-size): C has no smaller enums.
typedef enum { HOST, DEVICE, MANAGED, MIXED } Memory;
/// Special values are ordinary ones with a few zeros, infinities, NaNs and subnormals.
typedef enum { ORDINARY, SPECIAL, WHOLE } Values;
/// What is unusual about the elements in a gap. Only whole pages of the host's memory can be protected.
enum { ZEROED = 1, READ_ONLY = 2, UNREADABLE = 4 };
// NOLINTEND(performance-enum-size)

#ifdef __cplusplus
extern "C" {
#endif

void begin_call(long seed, Memory memory, Values values, int skew);
/// From the first element of a grid to its last.
size_t elements(size_t rows, size_t pitch, size_t width);
void *new_array(const char *name, const char *tags, size_t count);
void *new_array_with_gap(const char *name, const char *tags, size_t count, long from, long to, int traits);
void leave_unreported(const void *first);
/// Reverses the order of the elements, if the array is in the host's memory.
void reverse_on_host(void *first);

/// Lets another thread own some of `count` bytes, which lie `step` apart from `offset` on, in a host array.
void lend(void *first, size_t offset, size_t step, long count);
/// That thread keeps changing them until `report_arrays`, which says whether it lost an update.
void start_neighbour(void);

void report_scalar(const char *name, const char *tag, const void *scalar);
void report_elements(const char *name, const char *tags, const void *first, size_t count);
/// Prints the name of the array that starts there.
void report_pointer(const char *name, const void *first);
/// Prints a digest of each array, written or not, and frees it.
void report_arrays(void);

#ifdef __cplusplus
}
#endif

// The runner compiles the definitions once, for all programs.
#ifndef RANDOM_ARRAYS_ARE_LINKED
#include "random_arrays_definitions.h"
#endif
