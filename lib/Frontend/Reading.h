// Has Clang read a file as its own compiler would.
#pragma once

#include "Pragmas/Pragmas.h"
#include "systole/Frontend/Frontend.h"

#include <clang/Frontend/CompilerInstance.h>

namespace systole {

/// Before the parse, which then fills `preprocessed`. False if an error was reported.
bool prepareToRead(clang::CompilerInstance &compiler, const SourceFile &source, Preprocessed &preprocessed);

} // namespace systole
