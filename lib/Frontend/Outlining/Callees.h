// A callee that holds both nests and host statements is split in its own turn. It joins its caller's scope, so the
// arrays stay on the GPU across the call. Called from anywhere else, it runs its original loops.
//
// A callee in another file is split when that file is translated, which then defines a *marker* symbol. The caller
// refers to that weakly, and brings all arrays back if the program lacks it.
#pragma once

#include "Pragmas/Marked.h"

namespace systole {

/// The call that an expression or a declaration comes down to: `f(a)`, `x = f(a)`, `x += f(a)`, `T x = f(a)` or
/// `return f(a)`, for a scalar x. So nothing touches memory after the callee. Null for any other.
const clang::CallExpr *soleCallIn(const clang::Stmt *statement);

/// The mark that stands for the body of the function that is called. Nothing if the program might run another copy of
/// it than the host file's.
std::optional<Mark> markOfCallee(const clang::CallExpr *call, const Mark &caller, const std::vector<Mark> &marks);

/// The same for a function of this file that another's region may call, under the clauses of `directive`.
std::optional<Mark> markOfBody(const clang::FunctionDecl *function, const Directive &directive,
                               const std::vector<Directive> &directives, const std::vector<Mark> &marks);

/// Empty if no other file's translation could split the function.
std::string markerOf(const clang::FunctionDecl *function, const Requests &requests);

/// Whether it, or what it calls, has a loop over levels or tiles, which stays on the host although it can be inlined.
bool reachesLoopOverLevels(const clang::Stmt *code);

/// The marker of a function that is split though it runs no nest.
std::string hostMarkerOf(const clang::FunctionDecl *function);

/// Null unless the function has one text, which every call runs.
const clang::CompoundStmt *splittableBodyOf(const clang::FunctionDecl *function);

} // namespace systole
