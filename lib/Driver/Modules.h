// The code that systole-tune needs for a region: its candidates, grouped into modules, and a stub in place of its
// launcher that lets the tuner choose among them while the program runs.
#pragma once

#include "systole/Driver/Driver.h"

namespace systole {

/// Adds the stub to `translation.kernels`, and the rest to `translation.candidates`. Throws a Refusal.
Launcher writeModules(const Region &region, const RegionKey &key, const Options &options, Translation &translation);

} // namespace systole
