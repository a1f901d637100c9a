// Whether code that is out of sight, such as a timer in another file, could reach the arrays of a split statement. It
// cannot if all were made in this function, and no address of theirs has left it by then.
#pragma once

#include "Pragmas/Marked.h"

namespace systole {

/// The variables that lead to the same memory as these do. Nothing if anything else might, while `marked` runs.
std::optional<std::set<const clang::ValueDecl *>> onlyWaysTo(const std::set<const clang::VarDecl *> &variables,
                                                             const Marked &marked);

} // namespace systole
