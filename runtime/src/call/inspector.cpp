// Finding out on the device which part of an array a kernel will read, when the data decides. What one load
// fetches may decide the next, so the survey kernel runs until it misses nothing.
#include "../residency/implicit_scope.h"
#include "../residency/residence.h"
#include "../verify/verification.h"
#include "checks.h"
#include "possible_reads.h"
#include "row_table.h"
#include "scatter.h"
#include "transfer.h"

#include <climits>

namespace systole {

using namespace detail;

namespace {

void startRound(const CallState &call, ArrayState &array) {
  static constexpr Extent kNothing{LLONG_MAX, LLONG_MIN};
  refuseCapture(call.site, "a survey");
  if (!array.missed)
    array.missed = DeviceBuffer(call.site, "a survey", sizeof(Extent));
  checkCuda(
      call.site,
      cudaMemcpyAsync(array.missed.get(), &kNothing, sizeof kNothing, cudaMemcpyHostToDevice, systole_get_stream()),
      "start", "a survey");
}

/// A kernel that reads ahead of its carries may follow indices that the loop never would.
bool exists(Site site, const ArrayState &array, Interval bytes) {
  char byte = 0;
  return readWhatExists(site, array.name, &byte, byteAt(array.pointer, bytes.begin), 1) &&
         readWhatExists(site, array.name, &byte, byteAt(array.pointer, bytes.end - 1), 1);
}

/// Widens the array's span by what the last round missed. False if that was nothing.
bool widen(CallState &call, ArrayState &array) {
  Extent missed{};
  fetch(call.site, "a survey", &missed, array.missed.get(), sizeof missed);
  if (missed.begin >= missed.end)
    return false;
  if (array.pointer == 0)
    call.fail(quoted(array.name) + " is null");
  else if (missed.begin < -kMaxOffset || missed.end > kMaxOffset)
    call.fail("the subscripts of " + quoted(array.name) + " are out of range");
  else if (array.memory == Memory::Host && !exists(call.site, array, {missed.begin, missed.end}))
    call.fail("the data leads to elements of " + quoted(array.name) + " that do not exist");
  else
    array.inspected = hull(array.inspected, {missed.begin, missed.end});
  return true;
}

} // namespace

bool Call::survey(std::initializer_list<const Array *> arrays, bool findsStores) {
  CallState &call = *state_;
  std::vector<ArrayState *> subjects;
  for (const Array *array : arrays)
    if (needsSurvey(call, *array->state_))
      subjects.push_back(array->state_);

  bool again = !subjects.empty(), writesMore = false;
  if (std::exchange(call.inspecting, false)) {
    again = false;
    for (ArrayState *subject : subjects) {
      again |= widen(call, *subject);
      checkInspection(call, *subject);
      checkGatheredRows(call);
      writesMore |= findsStores && coverSurveyedSpan(call, *subject);
      if (call.scope)
        call.scope->backlog.touch(subject->addresses());
    }
    if (!mayProceed(call))
      return false;
  }
  if (!again && !writesMore) // An earlier survey, of reads, may have widened the span that is now written.
    return false;
  if (writesMore && call.verification)
    call.verification = Verification::start(call);
  findResidents(call);
  for (ArrayState *subject : subjects) {
    if (subject->copied())
      copyIn(call.site, *subject);
    if (subject->copied() && writesMore)
      takeSnapshot(call.site, *subject);
    startRound(call, *subject);
  }
  if (writesMore && call.verification)
    call.verification->noteMaskedArrays(call);
  return call.inspecting = true;
}

bool Call::failed() const { return state_->failure.has_value(); }

Probe Array::probe() const {
  const Interval span = state_->span();
  const Extent present = state_->missed ? Extent{span.begin, span.end} : Extent{LLONG_MIN, LLONG_MAX};
  return {device<const char>(), present, static_cast<Extent *>(state_->missed.get())};
}

} // namespace systole
