#pragma once

#include "Pragmas/Marked.h"

namespace systole {

/// Warns where host code in a data scope uses one of its arrays with no update in sight.
void warnOfHostAccesses(const Mark &scope, const std::vector<Mark> &marks, clang::ASTContext &context);

} // namespace systole
