#pragma once

#include "Pragmas.h"

namespace systole {

/// The variables that the `reduction` clauses of OpenMP and OpenACC pragmas in `code` name.
std::set<std::string> reductionsIn(clang::SourceRange code, const std::vector<Directive> &directives,
                                   const clang::SourceManager &sources);

} // namespace systole
