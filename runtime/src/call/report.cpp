#include "report.h"

#include "process.h"

#include <systole/runtime.h>

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>
#include <string_view>
#include <tuple>

namespace {

std::atomic<systole_error_handler> &errorHandler() {
  return systole::detail::processWide<std::atomic<systole_error_handler>>("error handler");
}

struct InErrorHandler {
  InErrorHandler() { systole::detail::thisThread().isInErrorHandler = true; }
  ~InErrorHandler() { systole::detail::thisThread().isInErrorHandler = false; }
};

} // namespace

systole_error_handler systole_set_error_handler(systole_error_handler handler) {
  return errorHandler().exchange(handler);
}

namespace systole::detail {

bool isSwitchedOn(const char *variable) {
  const char *value = std::getenv(variable);
  return value && *value && std::string_view(value) != "0";
}

void raiseError(Site site, const std::string &message) {
  if (const systole_error_handler handler = errorHandler().load()) {
    const InErrorHandler inside;
    handler(site.file, site.line, message.c_str());
  }
  std::fprintf(stderr, "%s:%d: error: systole: %s\n", site.file, site.line, message.c_str());
  std::abort();
}

void checkCuda(Site site, cudaError_t status, const char *action, const char *subject) {
  if (status == cudaSuccess)
    return;
  cudaGetLastError(); // Reported here, so the program's own next check should not find it again.
  const std::string cause = std::string(cudaGetErrorString(status)) + " (CUDA error " + std::to_string(status) + ")";
  // On a machine with no driver at all, CUDA calls the driver insufficient.
  if (status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver)
    raiseError(site, "no usable GPU: " + cause + "; to run without one, build with systole-cc --emulate");
  raiseError(site, std::string("cannot ") + action + " " + subject + ": " + cause);
}

void warn(Site site, const std::string &message) {
  static std::mutex mutex;
  static auto &given = *new std::set<std::tuple<std::string, int, std::string>>; // Regions may run at exit.
  if (const std::lock_guard lock(mutex); !given.emplace(site.file, site.line, message).second)
    return;
  std::fprintf(stderr, "%s:%d: warning: systole: %s\n", site.file, site.line, message.c_str());
}

void trace(Site site, const char *format, ...) {
  static const bool requested = isSwitchedOn("SYSTOLE_TRACE");
  if (!requested)
    return;
  char event[512];
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(event, sizeof event, format, arguments);
  va_end(arguments);
  // One call, so that the lines of different threads do not mix.
  std::fprintf(stderr, "systole: %s at %s:%d\n", event, site.file, site.line);
}

} // namespace systole::detail
