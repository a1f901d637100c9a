// Where code comes from: the source, a header that it includes, or another file of the program.
#pragma once

#include "Clang.h"

namespace systole {

/// Whether it was taken from another file's tree; see OtherFiles.h.
bool isImported(clang::SourceLocation location, const clang::SourceManager &sources);

/// Whether the host file can hold an edited copy: it is in the source, or in a header of the user's that this includes.
bool isRewritable(clang::SourceLocation location, const clang::SourceManager &sources);

} // namespace systole
