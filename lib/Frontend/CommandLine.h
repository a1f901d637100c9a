#pragma once

#include "systole/Frontend/Frontend.h"

namespace systole {

/// The Clang command that parses the file as the user's compiler will.
std::vector<std::string> clangCommandLine(const SourceFile &source);

/// Those of the user's flags under which to ask the host compiler for its predefined macros.
std::vector<std::string> flagsThatDefineMacros(const std::vector<std::string> &flags);

} // namespace systole
