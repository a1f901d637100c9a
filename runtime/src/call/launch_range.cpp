#include <systole/call.h>

#include <nvtx3/nvToolsExt.h>

#include <cstring>

namespace systole::detail {

LaunchRange::LaunchRange(const char *name) : name_(name) { nvtxRangePushA(name); }

LaunchRange::~LaunchRange() { nvtxRangePop(); }

const char *LaunchRange::mapping() const {
  const char *space = std::strrchr(name_, ' ');
  return space ? space + 1 : name_;
}

} // namespace systole::detail
