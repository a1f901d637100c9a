// Finding out on the device which part of an array a kernel will read, when the data decides.
#include "checks.h"
#include "state.h"
#include "transfer.h"

#include <climits>

namespace systole {

using namespace detail;

Extent *Call::beginSurvey() {
  static constexpr Extent kNothing{LLONG_MAX, LLONG_MIN};
  CallState &call = *state_;
  if (!call.extent)
    call.extent = allocate(call.site, "a survey", sizeof(Extent));
  checkCuda(
      call.site,
      cudaMemcpyAsync(call.extent.get(), &kNothing, sizeof kNothing, cudaMemcpyHostToDevice, systole_get_stream()),
      "start", "a survey");
  call.surveying = true;
  return static_cast<Extent *>(call.extent.get());
}

bool Call::endSurvey(Array &array) {
  CallState &call = *state_;
  ArrayState &subject = *array.state_;
  call.surveying = false;
  Extent found{};
  fetch(call.site, "a survey", &found, call.extent.get(), sizeof found);

  subject.surveyed = {};
  if (found.begin >= found.end)
    return true;
  if (subject.pointer == 0)
    call.fail(quoted(subject.name) + " is null");
  else if (found.begin < -kMaxOffset || found.end > kMaxOffset)
    call.fail("the subscripts of " + quoted(subject.name) + " are out of range");
  else
    subject.surveyed = {found.begin, found.end};

  checkSurvey(call, subject);
  if (!mayProceed(call))
    return false;
  if (subject.copied())
    copyIn(call.site, subject);
  return true;
}

} // namespace systole
