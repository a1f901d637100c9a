#pragma once

#include "systole/IR/Kernel.h"

namespace systole {

std::string print(const Declare &declare);
std::string print(const Record &record);
std::string print(const Function &function);

} // namespace systole
