// A region means what the serial loop means, with one exception. What an OpenMP construct makes private has its old
// value afterwards.
#pragma once

#include "Marked.h"

namespace systole {

/// One mention of each scalar that the statement assigns, and that a directive on it makes private.
std::vector<const clang::DeclRefExpr *> privatesOf(const clang::Stmt *statement,
                                                   const std::vector<Directive> &directives);

/// Whether the region uses the variable only in constructs that make it private, so that nothing is to be written back.
bool isPrivateThroughout(const clang::ValueDecl *variable, const Marked &marked);

/// Whether a construct around the region has default(none), and does not list this variable from before it.
bool isUnlistedInOpenMp(const clang::ValueDecl *variable, const Marked &marked);

} // namespace systole
