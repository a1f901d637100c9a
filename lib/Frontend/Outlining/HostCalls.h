// A function that runs no nest may still be split, so that the runtime hears of its effects only when they happen:
//
//   void snapshot(int t) { if (t % 100 == 0) fwrite(u, ...); }
//
// See test/differential/guarded_host_calls.c.
#pragma once

#include "HostEffects.h"

namespace systole {

// `depth` counts the calls that have been followed.

/// Whether it moves all arrays each time that it is reached, even if what it calls is split. A guess, for speed alone.
bool alwaysMovesAll(const clang::Stmt *code, clang::ASTContext &context, int depth = 0);

/// Whether the function runs no nest, and may move all arrays but need not.
bool guardsItsEffects(const clang::FunctionDecl *function, int depth = 0);

/// The one call in an expression, a declaration or a return that makes it move all arrays, if its function is of that
/// kind.
const clang::CallExpr *guardingCallIn(const clang::Stmt *code, clang::ASTContext &context, int depth = 0);

} // namespace systole
