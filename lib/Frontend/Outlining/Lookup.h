// What a name means where a region stands. The host file passes variables by name, and a helper's variable may be
// hidden there.
#pragma once

#include "Pragmas/Marked.h"

namespace systole {

/// The declaration in an enclosing function or class that `name` finds. Null if the search goes on to a namespace.
const clang::NamedDecl *lookUp(const Marked &marked, llvm::StringRef name);

/// How the host file can name a variable or an enumerator at the region, if it can.
std::optional<std::string> spellingAt(const Marked &marked, const clang::ValueDecl *variable,
                                      clang::Preprocessor &preprocessor);

} // namespace systole
