#include "systole/Analysis/Contractions.h"

namespace systole {

void findContractions(Plan &, const Requests &) {}

} // namespace systole
