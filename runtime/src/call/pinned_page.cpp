#include "pinned_page.h"

#include "process.h"
#include "stream.h"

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

PinnedPage::Pool &PinnedPage::pool() {
  static Pool &instance = processWide<Pool>("pinned pages");
  return instance;
}

PinnedPage::PinnedPage() {
  if (const std::lock_guard lock(pool().mutex); !pool().idle.empty()) {
    page_ = pool().idle.back();
    pool().idle.pop_back();
    return;
  }
  page_ = new Page;
  const OutsideCapture outside;
  if (cudaHostRegister(page_, sizeof(Page), cudaHostRegisterPortable) != cudaSuccess)
    cudaGetLastError(); // It still serves, as it does after a reset of the device.
}

PinnedPage::~PinnedPage() {
  const std::lock_guard lock(pool().mutex);
  pool().idle.push_back(page_);
}

} // namespace systole::detail
