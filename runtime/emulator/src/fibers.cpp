#include "fibers.h"

#include <boost/context/protected_fixedsize_stack.hpp>

#include <cfenv>

namespace systole::emulator {
namespace {

/// CUDA's limit on a thread's local memory. Only the pages used are committed.
constexpr std::size_t kStackBytes = std::size_t{512} << 10;

/// Stacks start at different offsets in their pages, or the hot frames of a warp would share a few cache sets.
constexpr std::size_t kStaggerBytes = 768, kStaggerCount = 16;

} // namespace

Fiber &Fibers::create() {
  boost::context::protected_fixedsize_stack allocator(kStackBytes);
  const boost::context::stack_context stack = allocator.allocate();
  const std::size_t stagger = all_.size() % kStaggerCount * kStaggerBytes;
  char *top = static_cast<char *>(stack.sp);

  Fiber &fiber = all_.emplace_back();
  fiber.stackBottom = top - stack.size;
  fiber.stackBytes = stack.size;
  fiber.context = boost::context::fiber(std::allocator_arg,
                                        boost::context::preallocated(top - stagger, stack.size - stagger, stack),
                                        allocator, [this](boost::context::fiber &&suspended) -> boost::context::fiber {
                                          arriveFrom(std::move(suspended));
                                          // A GPU inherits neither the host's rounding mode nor its flushing to zero.
                                          std::fesetenv(FE_DFL_ENV);
                                          for (;;)
                                            work_();
                                        });
  return fiber;
}

} // namespace systole::emulator
