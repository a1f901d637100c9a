#pragma once

#include "systole/IR/Diagnostic.h"

namespace systole {

/// A region that used up the interpreter's budget. It is not tried again in parts, each of which could do the same.
struct Oversized : Refusal {};

} // namespace systole
