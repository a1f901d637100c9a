// The end of a call: its results go to where the program looks for them.
#include "../residency/implicit_scope.h"
#include "../residency/residence.h"
#include "live_out.h"
#include "observer.h"
#include "original.h"
#include "row_table.h"
#include "stream.h"
#include "transfer.h"

namespace systole {

using namespace detail;

bool Call::finish() {
  CallState &call = *state_;
  if (call.isPostponed) {
    call.scope->backlog.add(call);
    deliverLiveOuts(call);
    return true;
  }
  if (Observer::current && Observer::current->afterKernels(call))
    return true;
  leaveResidents(call);
  fetchResults(call); // first, since it may allocate, and running out of memory must leave the arrays as they were
  bool mustWait = call.verification != nullptr;
  for (const ArrayState &array : call.arrays) {
    if (array.copied() && array.kind != Array::Scratch)
      copyOut(call.site, array);
    mustWait |= (array.copied() && array.buffer) || (array.memory == Memory::Managed && !isCapturing(call.site));
  }
  if (mustWait)
    waitForStream(call.site);
  finishGatheredRows(call);
  deliverLiveOuts(call);
  if (!call.verification)
    return true;
  call.verification->rewind(call);
  prepareComparison(call);
  return false;
}

} // namespace systole
