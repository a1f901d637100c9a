// What the user is told of the statements that stay on the host.
#pragma once

#include "Split.h"

namespace systole {

void explain(Split &split, const clang::Stmt *code, std::string_view text, const clang::SourceManager &sources);

/// `why` may be null.
void warnOfLoopsOnTheHost(Split &split, const clang::Stmt *code, const Refusal *why,
                          const clang::SourceManager &sources);

/// Explains what each moves, and warns of those that move arrays in every step.
void describeHostCode(Split &split, const std::set<const clang::Stmt *> &inEveryStep,
                      const clang::SourceManager &sources);

} // namespace systole
