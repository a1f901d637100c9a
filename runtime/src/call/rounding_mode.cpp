// The modes are read from the control register: fegetround misses what _MM_SET_ROUNDING_MODE sets, and a trial on a
// subnormal number would trap in a program that has unmasked underflow.
#include "state.h"

namespace systole {

void Call::requireRoundingToNearest() {
#ifdef __aarch64__
  constexpr std::uint64_t kRounding = 3 << 22, kFlushing = 1 << 24;
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
#else
  constexpr unsigned kRounding = 3 << 13, kFlushing = 1 << 15 | 1 << 6;
  const unsigned control = __builtin_ia32_stmxcsr();
#endif
  state_->needsNearest = true;
  require((control & kRounding) == 0, "the thread's rounding mode is not to the nearest");
  require((control & kFlushing) == 0 || state_->rounding != Rounding::Exact,
          "fp(strict) keeps subnormal numbers, and the thread flushes them to zero");
}

} // namespace systole
