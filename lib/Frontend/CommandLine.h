#pragma once

#include "systole/Frontend/Frontend.h"

namespace systole {

/// The Clang command that parses the file as the user's compiler will.
std::vector<std::string> clangCommandLine(const SourceFile &source);

} // namespace systole
