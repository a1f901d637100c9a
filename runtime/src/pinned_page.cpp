#include "pinned_page.h"

#include <mutex>
#include <vector>

namespace systole::detail {

struct alignas(PinnedPage::bytes()) PinnedPage::Page {
  char contents[bytes()];
};

struct PinnedPage::Pool {
  std::mutex mutex;
  std::vector<Page *> idle;
};

/// Never destroyed, since the program's static destructors may run regions.
PinnedPage::Pool &PinnedPage::pool() {
  static Pool &instance = *new Pool;
  return instance;
}

PinnedPage::PinnedPage() {
  if (const std::lock_guard lock(pool().mutex); !pool().idle.empty()) {
    page_ = pool().idle.back();
    pool().idle.pop_back();
    return;
  }
  page_ = new Page;
  if (cudaHostRegister(page_, sizeof(Page), cudaHostRegisterPortable) != cudaSuccess)
    cudaGetLastError(); // It still serves, as it does after a reset of the device.
}

PinnedPage::~PinnedPage() {
  const std::lock_guard lock(pool().mutex);
  pool().idle.push_back(page_);
}

} // namespace systole::detail
