// Functions that the regions call, and that the program defines in its other files. Each file is parsed under its own
// flags, and Clang's importer copies the definitions into this file's tree, as for its own cross-file analysis.
#pragma once

#include "Pragmas/Marked.h"
#include "systole/Frontend/Frontend.h"

namespace systole {

/// Imports what the marks' statements call, and adds the loop pragmas there to `preprocessed`, which ends the marks'
/// life. Gives the files that this has read.
std::set<std::string> importCallees(const std::vector<Mark> &marks, const SourceFile &source,
                                    clang::ASTContext &context, Preprocessed &preprocessed);

} // namespace systole
