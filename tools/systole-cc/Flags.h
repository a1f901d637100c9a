// Which of the user's flags each step of the build gets.
#pragma once

#include "CommandLine.h"

namespace systole::cc {

/// All but the linker's, and a -std for another language.
Words hostFlags(const CommandLine &line, Language language);

/// Has nvcc hand these words to its host compiler.
Words throughNvcc(const Words &hostWords);

/// hostFlags, in the form that nvcc takes for a user's .cu file.
Words nvccHostFlags(const CommandLine &line);

/// For nvcc or, with --emulate, the host compiler. Of the user's, nothing that could change what a kernel computes.
Words kernelFlags(const CommandLine &line);

/// Flags that make the preprocessor alone write the rule that -MD or -MMD asks for; none if neither does.
Words dependencyFlags(const CommandLine &line, const std::string &object);

/// -ffile-prefix-map and its kin.
Words prefixMaps(const CommandLine &line);

/// As they were given, for a question to the host compiler.
Words allFlags(const CommandLine &line);

bool mattersToLinker(const Argument &flag);

} // namespace systole::cc
