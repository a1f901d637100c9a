// The runtime's own loads from and stores to the program's memory, where the loop may not have made them.
//
// Such a load is made by the operating system, which reports a missing page instead of faulting. Such a store is made
// only for an element that differs from what the device was given, or that a kernel has marked as written.
#pragma once

#include "footprint.h"

namespace systole::detail {

/// The least size of a page. Between two bytes that exist and are no further apart, none is missing.
constexpr Index kPageBytes = 4096;

/// Copies the bytes that can be read, and leaves the rest of `to` as it is. Gives how many those were, or -1 if the
/// system refuses.
Index copyReadable(void *to, const void *from, Index bytes);

/// A second copy of an array, as it was before kernels ran. It is compared `granule` bytes at a time.
struct Snapshot {
  Address base = 0;
  Index granule = 0;
  bool hasMarks = false;
  Address marks = 0; // a third copy: what is not zero there counts as different
  explicit operator bool() const { return granule != 0; }
};

/// The widest granule, of 1, 2, 4 or 8 bytes, that never straddles two elements.
Index granuleOf(Address pointer, Index elementBytes);

/// Copies the footprint's bytes that lie in `window`; with a snapshot, only those that differ from it.
void copyRuns(Address target, Address source, const Footprint &footprint, Interval window, Snapshot before = {});

} // namespace systole::detail
