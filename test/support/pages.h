// Arrays in pages of their own, so that a test can forbid stores to some of them, or all access. Valid as C and as C++.
#pragma once

#include <stddef.h>
#include <sys/mman.h>

enum { PAGE = 4096, FLOATS_IN_PAGE = PAGE / sizeof(float) };

/// Holds small whole numbers, and is followed by a page that cannot be touched.
static inline float *paged_floats(int pages) {
  float *p =
      (float *)mmap(NULL, (size_t)(pages + 1) * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < pages * FLOATS_IN_PAGE; ++i)
    p[i] = (float)(i * 7 % 23);
  mprotect(p + pages * FLOATS_IN_PAGE, PAGE, PROT_NONE);
  return p;
}

static inline void protect_page(float *p, int page, int protection) {
  mprotect(p + page * FLOATS_IN_PAGE, PAGE, protection);
}

/// Prints a digest, and unmaps the array.
#define REPORT_PAGES(p, pages)                                                                                         \
  (mprotect(p, (size_t)(pages) * PAGE, PROT_READ), print_digest(#p, p, (size_t)(pages) * PAGE),                        \
   munmap(p, (size_t)((pages) + 1) * PAGE))
