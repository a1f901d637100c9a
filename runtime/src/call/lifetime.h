// When CUDA can be used. It starts in a constructor, and shuts down in an exit handler that its first use registers, so
// the destructors of older objects come too late for it.
#pragma once

namespace systole::detail {

/// Null if CUDA may be called. What regions then write to resident data is rescued before it shuts down.
const char *whyCudaIsDown();

inline bool isCudaUp() { return !whyCudaIsDown(); }

} // namespace systole::detail
