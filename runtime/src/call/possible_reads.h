// Where the data decides what is read, a survey can often be spared: the call takes all that might be.
#pragma once

#include "state.h"

namespace systole::detail {

/// Widens the arrays' spans by what the loop may read, wherever that is cheap and cannot fail the call.
void coverPossibleReads(CallState &call);

/// Whether a kernel must still find out which elements the loop touches.
bool needsSurvey(const CallState &call, const ArrayState &array);

} // namespace systole::detail
