// Tells the instantiations of a template apart, in terms that any host compiler can evaluate inside it.
#pragma once

#include "Pragmas/Marked.h"

namespace systole {

/// Lambdas have no name to test for, so the host file wraps those that matter in a numbered type.
using LambdaTags = llvm::MapVector<const clang::CXXRecordDecl *, size_t>;

/// A constant expression that is true in the instantiation `instance` of the template at `mark`.
std::string instanceTest(const Mark &mark, const Marked &instance, clang::ASTContext &context, LambdaTags &tags);

} // namespace systole
