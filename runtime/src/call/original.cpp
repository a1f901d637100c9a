#include "original.h"

#include "../residency/implicit_scope.h"
#include "../residency/residence.h"
#include "order.h"
#include "process.h"

#include <systole/host.h>

namespace systole::detail {

struct Original {
  Site site;
  std::vector<Interval> lent;
  std::unique_ptr<Verification> verification;
  ScopeExit exit = {};
};

namespace {

void prepare(Original original) {
  const bool isNeeded = original.verification || !original.lent.empty();
  delete std::exchange(thisThread().preparedOriginal, isNeeded ? new Original(std::move(original)) : nullptr);
}

} // namespace

void prepareFallback(CallState &call) {
  awaitOriginal(call);
  prepare({call.site, lendToHost(call), nullptr});
  if (call.scope)
    giveBackAll(*call.scope);
}

void prepareComparison(CallState &call) { prepare({call.site, {}, std::move(call.verification)}); }

bool isInOriginal() { return thisThread().runningOriginals > 0; }

} // namespace systole::detail

using namespace systole::detail;

void *systole_begin_original() {
  thisThread().runningOriginals += thisThread().preparedOriginal != nullptr;
  return std::exchange(thisThread().preparedOriginal, nullptr);
}

void systole_end_original(void *original) {
  const std::unique_ptr<Original> ended(static_cast<Original *>(original));
  if (!ended)
    return;
  --thisThread().runningOriginals;
  ended->exit.run([&] {
    takeBackFromHost(ended->site, ended->lent);
    if (ended->verification)
      ended->verification->compare();
  });
}
