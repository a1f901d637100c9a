// An array that a list of sources is scattered into counts as partly written throughout its span. Surveys widen that
// span until it holds every source.
#pragma once

#include "state.h"

namespace systole::detail {

/// Adds to its partly written bytes those of its span that are not among them yet. False if there were none.
bool coverSpan(ArrayState &array);

/// The same after a survey, with the checks that this calls for. It may fail the call.
bool coverSurveyedSpan(CallState &call, ArrayState &array);

} // namespace systole::detail
