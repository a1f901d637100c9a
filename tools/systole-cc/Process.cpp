#include "Process.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/ThreadPool.h>

#include <deque>
#include <future>
#include <tuple>

namespace systole::cc {

TemporaryFolder::TemporaryFolder() {
  llvm::SmallString<128> path;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("systole-cc", path))
    throw Error("cannot create a temporary folder: " + error.message());
  path_ = path.str();
}

TemporaryFolder::~TemporaryFolder() { std::ignore = llvm::sys::fs::remove_directories(path_); }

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

void runAll(const std::vector<Job> &jobs, unsigned atOnce) {
  std::deque<std::packaged_task<void()>> tasks(jobs.begin(), jobs.end()); // which keep their exceptions
  llvm::DefaultThreadPool pool(llvm::hardware_concurrency(atOnce));
  for (std::packaged_task<void()> &task : tasks)
    pool.async([&task] { task(); });
  pool.wait();
  for (std::packaged_task<void()> &task : tasks)
    task.get_future().get();
}

Outcome outcomeOf(const Words &command) {
  llvm::SmallString<128> path;
  if (const std::error_code error = llvm::sys::fs::createTemporaryFile("systole-cc", "txt", path))
    throw Error("cannot create a temporary file: " + error.message());
  const llvm::FileRemover remover(path);
  const std::optional<llvm::StringRef> nowhere = "";
  const std::vector<llvm::StringRef> words(command.begin(), command.end());
  const int status = llvm::sys::ExecuteAndWait(words[0], words, std::nullopt, {nowhere, path.str(), path.str()});
  const auto output = llvm::MemoryBuffer::getFile(path);
  if (!output)
    throw Error("cannot read what '" + command[0] + "' printed: " + output.getError().message());
  return {(*output)->getBuffer().trim().str(), status == 0};
}

} // namespace systole::cc
