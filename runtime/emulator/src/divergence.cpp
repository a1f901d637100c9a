#include "divergence.h"

#include "errors.h"

#include <cstdio>
#include <string>

namespace systole::emulator {
namespace {

bool waits(const Warp &warp, unsigned laneIndex) {
  return ((warp.waitingForLanes | warp.waitingForBlock) >> laneIndex & 1) != 0;
}

std::string describe(const Warp &warp, unsigned laneIndex) {
  const Thread &thread = warp.threads[laneIndex];
  const Rendezvous &at = thread.rendezvous;
  char text[768];
  std::snprintf(text, sizeof text, "thread (%u, %u, %u) ", thread.index.x, thread.index.y, thread.index.z);
  const std::string name = text;
  if (!waits(warp, laneIndex))
    return name + "has exited";
  std::snprintf(text, sizeof text, "waits at %s:%d in %s", at.file, at.line, at.operation);
  const std::string place = text;
  if ((warp.waitingForBlock >> laneIndex & 1) != 0)
    return name + place;
  std::snprintf(text, sizeof text, " with mask 0x%08x", at.mask);
  return name + place + text;
}

/// Aborts if one of `lanes` is not at the rendezvous of lane `waiter` of `waitersWarp`.
void requireCompany(const Warp &waitersWarp, unsigned waiter, const Warp &warp, Lanes lanes) {
  const Rendezvous &expected = waitersWarp.threads[waiter].rendezvous;
  for (; lanes != 0; lanes &= lanes - 1) {
    const unsigned other = firstLane(lanes);
    if (!waits(warp, other) || !(warp.threads[other].rendezvous == expected))
      abortWith("divergent %s in block (%u, %u, %u): %s, but %s", expected.operation, blockIdx.x, blockIdx.y,
                blockIdx.z, describe(waitersWarp, waiter).c_str(), describe(warp, other).c_str());
  }
}

} // namespace

void reportDivergentWarp(const Warp &warp) {
  const unsigned waiter = firstLane(warp.waitingForLanes);
  requireCompany(warp, waiter, warp, warp.threads[waiter].rendezvous.mask);
  // Had all the lanes that it names arrived, only a mask without its own lane could have left it waiting.
  abortWith("%s, which leaves out its own lane %u", describe(warp, waiter).c_str(), waiter);
}

void checkBarrier(const Block &block) {
  for (const Warp &waitersWarp : block) {
    if (waitersWarp.waitingForBlock == 0)
      continue;
    for (const Warp &warp : block)
      requireCompany(waitersWarp, firstLane(waitersWarp.waitingForBlock), warp, warp.present);
    return;
  }
}

} // namespace systole::emulator
