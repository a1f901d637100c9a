// Everything that the runtime says: errors, warnings and the trace.
#pragma once

#include <cuda_runtime.h>

#include <cerrno>
#include <exception>
#include <string>

namespace systole::detail {

/// Where a region is in the user's source.
struct Site {
  const char *file;
  int line;
};

inline std::string quoted(const char *name) { return std::string("'") + name + "'"; }

/// Whether an environment variable is set to something other than zero.
bool isSwitchedOn(const char *variable);

/// Goes to the error handler, and aborts unless that throws.
[[noreturn]] void raiseError(Site site, const std::string &message);

/// Raises an error unless `status` is success. `action` and `subject` complete "cannot ...".
void checkCuda(Site site, cudaError_t status, const char *action, const char *subject);

/// Puts errno back at its end. CUDA's own system calls change it, and the original loop would not have.
class KeptErrno {
public:
  KeptErrno() = default;
  KeptErrno(const KeptErrno &) = delete;
  KeptErrno &operator=(const KeptErrno &) = delete;
  ~KeptErrno() { errno = value_; }

private:
  int value_ = errno;
};

/// Does the work at the end of the scope that it was made at the start of. If an exception is leaving that scope, a
/// second one from the error handler would end the program, so it is dropped: the handler has been told.
class ScopeExit {
public:
  template <class Work> void run(Work work) const {
    const KeptErrno kept;
    const bool unwinding = std::uncaught_exceptions() > exceptions_;
    try {
      work();
    } catch (...) {
      if (!unwinding)
        throw;
    }
  }

private:
  int exceptions_ = std::uncaught_exceptions();
};

/// Prints each message once for each site, since a time loop would repeat it in every step.
void warn(Site site, const std::string &message);

/// Prints "systole: EVENT at FILE:LINE" if SYSTOLE_TRACE asks for it.
[[gnu::format(printf, 2, 3)]] void trace(Site site, const char *format, ...);

} // namespace systole::detail
