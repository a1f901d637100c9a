#include "Child.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

namespace systole::tune {
namespace {

std::vector<char *> pointersTo(const Words &words) {
  std::vector<char *> pointers;
  for (const std::string &word : words)
    pointers.push_back(const_cast<char *>(word.c_str())); // NOLINT(performance-inefficient-vector-operation)
  pointers.push_back(nullptr);
  return pointers;
}

Words environmentWith(const Words &overrides) {
  Words all = overrides;
  for (char **variable = environ; *variable; ++variable)
    if (const llvm::StringRef name = llvm::StringRef(*variable).split('=').first;
        llvm::none_of(overrides, [&](llvm::StringRef other) { return other.split('=').first == name; }))
      all.emplace_back(*variable);
  return all;
}

} // namespace

Child::Child(const Setup &setup) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, setup.input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, setup.log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  if (setup.socket >= 0)
    posix_spawn_file_actions_adddup2(&actions, setup.socket, kSocket);
  if (!setup.folder.empty())
    posix_spawn_file_actions_addchdir_np(&actions, setup.folder.c_str());
  // In a group of its own, it does not get the terminal's Ctrl-C, which would look like a candidate's crash.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error =
      posix_spawnp(&id_, setup.command[0].c_str(), &actions, &attributes, pointersTo(setup.command).data(),
                   pointersTo(environmentWith(setup.environment)).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw Error("cannot run '" + setup.command[0] + "': " + std::strerror(error));
}

Child::~Child() {
  kill(-id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

// It is reaped only by the destructor, so that its number is no other process's until then.
std::optional<std::string> Child::outcome() {
  siginfo_t end{};
  if (waitid(P_PID, id_, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid == 0)
    return std::nullopt;
  if (end.si_code != CLD_EXITED)
    return strsignal(end.si_status);
  return end.si_status == 0 ? "" : "exit status " + std::to_string(end.si_status);
}

std::string endOfLog(const std::string &path) {
  constexpr size_t kLines = 8, kBytes = 2000;
  const auto log = llvm::MemoryBuffer::getFile(path);
  llvm::SmallVector<llvm::StringRef> lines;
  if (log)
    (*log)->getBuffer().take_back(kBytes).split(lines, '\n', -1, false);
  return lines.empty() ? "" : "\n    " + llvm::join(llvm::ArrayRef(lines).take_back(kLines), "\n    ");
}

} // namespace systole::tune
