#pragma once

#include "systole/Kernel/Kernel.h"

namespace systole {

std::string print(const Declare &declare);
std::string print(const Record &record);
/// With `mapsLines`, a #line directive before each instruction names its line in the source.
std::string print(const Function &function, bool mapsLines);

} // namespace systole
