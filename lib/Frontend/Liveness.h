// Questions about a variable in the function around a region. Each errs on the safe side.
#pragma once

#include "Marked.h"

namespace systole {

/// Whether the value that the region leaves in a variable may be read.
bool isLiveAfter(const clang::ValueDecl *variable, const Marked &marked);

/// Whether a scalar variable is ever assigned in `code`, or bound to something that could assign it.
bool mayChange(const clang::ValueDecl *variable, const clang::Stmt *code);

/// Whether the variable belongs to a function, which does nothing with it but read it.
bool isOnlyRead(const clang::VarDecl *variable);

} // namespace systole
