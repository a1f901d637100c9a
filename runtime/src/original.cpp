#include "original.h"

#include "implicit_scope.h"
#include "residence.h"

#include <systole/host.h>

namespace systole::detail {
namespace {

struct Original {
  Site site;
  std::vector<Interval> lent;
  std::unique_ptr<Verification> verification;
  ScopeExit exit = {};
};

// Not smart pointers, since static destructors may run regions after this thread's variables have ended.
thread_local Original *prepared = nullptr;
thread_local int running = 0;

void prepare(Original original) {
  const bool isNeeded = original.verification || !original.lent.empty();
  delete std::exchange(prepared, isNeeded ? new Original(std::move(original)) : nullptr);
}

} // namespace

void prepareFallback(CallState &call) {
  prepare({call.site, lendToHost(call), nullptr});
  if (call.scope)
    giveBackAll(*call.scope);
}

void prepareComparison(CallState &call) { prepare({call.site, {}, std::move(call.verification)}); }

bool isInOriginal() { return running > 0; }

} // namespace systole::detail

using namespace systole::detail;

void *systole_begin_original() {
  running += prepared != nullptr;
  return std::exchange(prepared, nullptr);
}

void systole_end_original(void *original) {
  const std::unique_ptr<Original> ended(static_cast<Original *>(original));
  if (!ended)
    return;
  --running;
  ended->exit.run([&] {
    takeBackFromHost(ended->site, ended->lent);
    if (ended->verification)
      ended->verification->compare();
  });
}
