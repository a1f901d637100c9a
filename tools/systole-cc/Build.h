#pragma once

#include "CommandLine.h"
#include "Toolchain.h"

namespace systole::cc {

/// Translates, compiles and links, as far as the command line asks. Throws on failure, and leaves no temporary file.
void build(const CommandLine &line, const Toolchain &tools);

} // namespace systole::cc
