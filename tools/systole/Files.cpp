#include "Files.h"

#include <fmt/format.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <deque>
#include <stdexcept>

namespace systole {
namespace {

namespace fs = llvm::sys::fs;

constexpr llvm::StringRef kPlaceholder = "target";

void check(std::error_code error, llvm::StringRef path) {
  if (error)
    throw std::runtime_error(fmt::format("cannot write '{}': {}", path.str(), error.message()));
}

std::string escapeForMake(llvm::StringRef path) {
  std::string escaped;
  for (const char c : path) {
    if (c == ' ' || c == '#' || c == '$')
      escaped += c == '$' ? '$' : '\\';
    escaped += c;
  }
  return escaped;
}

} // namespace

void writeFiles(const std::vector<OutputFile> &files) {
  std::deque<fs::TempFile> drafts;
  const llvm::scope_exit discard([&] {
    for (fs::TempFile &draft : drafts)
      llvm::consumeError(draft.discard());
  });
  for (const OutputFile &file : files) {
    if (fs::is_directory(file.path))
      check(std::make_error_code(std::errc::is_a_directory), file.path);
    llvm::Expected<fs::TempFile> draft = fs::TempFile::create(file.path + ".draft-%%%%%%");
    check(llvm::errorToErrorCode(draft.takeError()), file.path);
    llvm::raw_fd_ostream stream(drafts.emplace_back(std::move(*draft)).FD, false, true);
    stream << file.text;
    const std::error_code error = stream.error();
    stream.clear_error();
    check(error, file.path);
  }
  for (size_t i = 0; i < files.size(); ++i)
    check(llvm::errorToErrorCode(drafts[i].keep(files[i].path)), files[i].path);
}

DependencyRecorder::DependencyRecorder() {
  check(fs::createTemporaryFile("systole", "d", path_), "a temporary file");
  remover_.setFile(path_);
}

// Past the driver, because the user's own -M flags are dropped.
std::vector<std::string> DependencyRecorder::clangFlags() const {
  return {"-Xclang=-dependency-file",      "-Xclang=" + std::string(path_), "-Xclang=-MT",
          "-Xclang=" + kPlaceholder.str(), "-Xclang=-sys-header-deps",      "-Xclang=-MP"};
}

std::string DependencyRecorder::ruleFor(const std::string &target) const {
  const auto rule = llvm::MemoryBuffer::getFile(path_);
  if (!rule || !(*rule)->getBuffer().starts_with(kPlaceholder))
    throw std::runtime_error(fmt::format("cannot read the list of included files from '{}'", path_.str().str()));
  return escapeForMake(target) + (*rule)->getBuffer().drop_front(kPlaceholder.size()).str();
}

} // namespace systole
