// Where scalars land on the host. A convergence loop waits for them in each step, and pinned memory has them sooner.
#pragma once

#include <systole/call.h>

namespace systole::detail {

/// Lent from a pool for its lifetime.
class PinnedPage {
public:
  PinnedPage();
  PinnedPage(const PinnedPage &) = delete;
  PinnedPage &operator=(const PinnedPage &) = delete;
  ~PinnedPage();

  void *get() const { return page_; }
  static constexpr Index bytes() { return 4096; }

private:
  struct Page;
  struct Pool;
  static Pool &pool();

  Page *page_;
};

} // namespace systole::detail
