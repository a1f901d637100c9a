// A process that runs beside the tuner. LLVM's cannot be given a socket, a folder or a process group.
#pragma once

#include "Job.h"

#include <sys/types.h>

namespace systole::tune {

class Child {
public:
  struct Setup {
    Words command;
    std::string log;         // gets its output and its errors
    std::string folder = {}; // to run in, if not the current one
    Words environment = {};  // NAME=VALUE, over the tuner's own
    std::string input = "/dev/null";
    int socket = -1; // becomes its descriptor kSocket
  };
  static constexpr int kSocket = 200;

  explicit Child(const Setup &setup);
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;
  /// Kills it, with all that it has started.
  ~Child();

  /// Nothing while it runs. Then empty if it has succeeded, and otherwise how it ended.
  std::optional<std::string> outcome();

private:
  pid_t id_ = 0;
};

/// The last lines of a log, indented, each after a line break.
std::string endOfLog(const std::string &path);

} // namespace systole::tune
