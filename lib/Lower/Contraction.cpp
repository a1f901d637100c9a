#include "Routine.h"

namespace systole {

void lowerContraction(Host &host, const Launch &launch, const Contraction &) { lowerParallel(host, launch); }

} // namespace systole
