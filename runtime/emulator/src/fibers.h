// A pool of fibers that hand control straight to each other.
//
// A fiber never ends, so its stack, and the fake stack that AddressSanitizer may attach to it, are set up only once.
#pragma once

#include <boost/context/fiber.hpp>

#include <cstddef>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

// The library is built once for programs with and without the sanitizer: these are null in the latter.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void **fakeStack, const void *bottom, std::size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void *fakeStack, const void **oldBottom, std::size_t *oldBytes);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace systole::emulator {

struct Fiber {
  boost::context::fiber context; // empty while it runs
  const void *stackBottom = nullptr;
  std::size_t stackBytes = 0;
  void *fakeStack = nullptr;
};

class Fibers {
public:
  /// Each fiber calls `work` over and over.
  explicit Fibers(std::function<void()> work) : work_(std::move(work)) {}

  /// The context that uses the pool, on its own stack.
  Fiber &host() { return host_; }
  Fiber &running() { return *running_; }

  Fiber &takeIdle() {
    if (idle_.empty())
      return create();
    Fiber &fiber = *idle_.back();
    idle_.pop_back();
    return fiber;
  }

  /// Returns when the running fiber is next taken from the pool and switched to.
  void idleAndSwitchTo(Fiber &next) {
    idle_.push_back(running_);
    switchTo(next);
  }

  // Inlined, because every return that follows a switch is mispredicted.
  [[gnu::always_inline]] void switchTo(Fiber &next) {
    previous_ = std::exchange(running_, &next);
    if (__sanitizer_start_switch_fiber)
      __sanitizer_start_switch_fiber(&previous_->fakeStack, next.stackBottom, next.stackBytes);
    arriveFrom(std::move(next.context).resume());
  }

private:
  Fiber &create();

  void arriveFrom(boost::context::fiber &&suspended) {
    previous_->context.swap(suspended);
    if (__sanitizer_finish_switch_fiber)
      __sanitizer_finish_switch_fiber(running_->fakeStack, &previous_->stackBottom, &previous_->stackBytes);
  }

  std::function<void()> work_;
  Fiber host_;
  Fiber *running_ = &host_;
  Fiber *previous_ = nullptr;
  std::deque<Fiber> all_;
  std::vector<Fiber *> idle_;
};

} // namespace systole::emulator
