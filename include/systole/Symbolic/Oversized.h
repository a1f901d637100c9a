#pragma once

#include "systole/IR/Diagnostic.h"

namespace systole {

/// A region that is more than the interpreter can run in seconds. It is not tried again in parts, each of which could
/// take as long.
struct Oversized : Refusal {};

} // namespace systole
