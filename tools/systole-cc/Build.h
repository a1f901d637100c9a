#pragma once

#include "CommandLine.h"
#include "Toolchain.h"

#include <functional>

namespace systole::cc {

/// Translates and compiles the sources, and gives `link` what the linker needs of the command line, in order, with
/// their objects in their place. Those last until it returns.
void compileProgram(const CommandLine &line, const Toolchain &tools,
                    const std::function<void(const std::vector<Argument> &)> &link);

/// Translates, compiles and links, as far as the command line asks. Throws on failure, and leaves no temporary file.
void build(const CommandLine &line, const Toolchain &tools);

} // namespace systole::cc
