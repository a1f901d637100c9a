#pragma once

#include "systole/Kernel/Kernel.h"

namespace systole {

/// Stands for the launcher's symbol in its own body, from which that symbol is made.
constexpr const char *kThisLauncher = "this_launcher";

/// The name of a program's launcher. It is the same only for programs with the same code.
std::string symbolOf(const Program &program);

/// The text of a .cu file, before it is broken into lines and indented. With `mapsLines`, its #line directives
/// name the source.
std::string emit(const std::vector<Program> &programs, const std::string &sourcePath, bool mapsLines);
/// The text of one function in it.
std::string emit(const Function &function);

} // namespace systole
