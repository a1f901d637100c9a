// A callee that holds both nests and host statements is split in its own turn. It joins its caller's scope, so the
// arrays stay on the GPU across the call. Called from anywhere else, it runs its original loops.
#pragma once

#include "Pragmas/Marked.h"

namespace systole {

/// The call that an expression or a declaration comes down to: `f(a)`, `x = f(a)`, `x += f(a)`, `T x = f(a)` or
/// `return f(a)`, for a scalar x. So nothing touches memory after the callee. Null for any other.
const clang::CallExpr *soleCallIn(const clang::Stmt *statement);

/// The mark that stands for the body of the function that is called. Nothing if the program might run another copy of
/// it than the host file's.
std::optional<Mark> markOfCallee(const clang::CallExpr *call, const Mark &caller, const std::vector<Mark> &marks);

} // namespace systole
