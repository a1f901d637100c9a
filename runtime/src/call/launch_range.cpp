#include <systole/call.h>

#include <nvtx3/nvToolsExt.h>

#include <cstring>
#include <string>

const char SYSTOLE_RUNTIME_FOR_TOOLKIT = 1;

namespace systole::detail {

// A range has the same name whichever of a nest's kernels runs in it.
LaunchRange::LaunchRange(const char *name) {
  const char *fused = std::strstr(name, " fused ");
  nvtxRangePushA(fused ? (std::string(name, fused) + std::strrchr(name, ' ')).c_str() : name);
}

LaunchRange::~LaunchRange() { nvtxRangePop(); }

} // namespace systole::detail
