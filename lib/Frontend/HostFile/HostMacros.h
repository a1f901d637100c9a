// Makes Clang read the user's code with the host compiler's predefined macros, so that `#if __GNUC__ >= 7` and
// `__has_builtin(...)` go the same way in the kernels as in the host file. System headers keep Clang's own macros,
// since glibc offers gcc syntax that Clang cannot parse.
#pragma once

#include "Clang.h"
#include "HostCompiler.h"

namespace systole {

/// Throws std::runtime_error.
void useHostMacros(clang::Preprocessor &preprocessor, const HostCompiler &compiler);

} // namespace systole
