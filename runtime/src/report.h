// Everything that the runtime says: errors, warnings and the trace.
#pragma once

#include <cuda_runtime.h>

#include <string>

namespace systole::detail {

/// Where a region is in the user's source.
struct Site {
  const char *file;
  int line;
};

/// Goes to the error handler, and aborts unless that throws.
[[noreturn]] void raiseError(Site site, const std::string &message);

/// Raises an error unless `status` is success. `action` and `subject` complete "cannot ...".
void checkCuda(Site site, cudaError_t status, const char *action, const char *subject);

void warn(Site site, const std::string &message);

/// Prints "systole: EVENT at FILE:LINE" if SYSTOLE_TRACE asks for it.
[[gnu::format(printf, 2, 3)]] void trace(Site site, const char *format, ...);

} // namespace systole::detail
