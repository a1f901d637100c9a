#include "systole/IR/Plan.h"

namespace systole {

std::vector<std::string> describe(const Contraction &, const Plan &) { return {}; }

} // namespace systole
