#include "Process.h"

#include <llvm/Support/Program.h>

namespace systole::cc {

void run(const Words &command) {
  const std::string &name = command.front();
  const llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(name);
  if (!program)
    throw Error("cannot find '" + name + "' on the PATH");
  const std::vector<llvm::StringRef> words(command.begin(), command.end());
  std::string message;
  const int status = llvm::sys::ExecuteAndWait(*program, words, std::nullopt, {}, 0, 0, &message);
  if (status < 0)
    throw Error("'" + name + "' failed: " + message);
  if (status > 0)
    throw ProgramFailed(status);
}

bool succeeds(const std::string &program) {
  const std::optional<llvm::StringRef> nowhere = "";
  return llvm::sys::ExecuteAndWait(program, {program}, std::nullopt, {nowhere, nowhere, nowhere}) == 0;
}

} // namespace systole::cc
