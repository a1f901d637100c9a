// An OpenMP parallel region around host statements would have each of its threads launch the nests. So the host file
// gives it one thread, which keeps the meaning of its clauses, and drops what only orders threads.
#pragma once

#include "Split.h"

namespace systole {

/// For a directive that governs statements on the host. Throws a Refusal if it cannot be confined.
std::optional<TextEdit> confineToOneThread(const Directive &directive, const Marked &marked);

} // namespace systole
