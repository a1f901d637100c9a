// Which of this file's functions the regions of the program's other files may call. Each file is translated by itself,
// and parsing all the others for that would cost too much, so this goes by their tokens. A function that it misses is
// not split, which its caller notices when the program runs; see Outlining/Callees.h.
#pragma once

#include "systole/Frontend/Frontend.h"

namespace systole {

/// The clauses of a region that may lead to it, by a function's plain name.
using Callers = std::map<std::string, Requests>;

Callers callersOf(const SourceFile &source);

/// The plain names of the functions that a file seems to define.
std::set<std::string> functionsIn(const SourceFile &file);

} // namespace systole
