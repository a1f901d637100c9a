#include "Files.h"

#include <fmt/format.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

#include <deque>
#include <stdexcept>

namespace systole {
namespace {

namespace fs = llvm::sys::fs;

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

/// The paths after the colon of a rule.
std::vector<std::string> prerequisitesOf(llvm::StringRef rule) {
  std::vector<std::string> paths(1);
  for (rule = rule.split(':').second; !rule.empty(); rule = rule.drop_front()) {
    if (rule.starts_with("\\ ") || rule.starts_with("\\#") || rule.starts_with("$$"))
      paths.back() += (rule = rule.drop_front()).front();
    else if (rule.starts_with(" ") || rule.starts_with("\n") || rule.starts_with("\\\n"))
      paths.emplace_back();
    else
      paths.back() += rule.front();
  }
  std::erase(paths, "");
  return paths;
}

/// CMake and Ninja cancel each .. against the name before it, which is wrong if that is a link, as /lib often is.
std::string withoutDotDots(const std::string &path) {
  const size_t last = path.rfind("/../");
  llvm::SmallString<256> folder;
  if (last == std::string::npos || fs::real_path(path.substr(0, last + 3), folder))
    return path;
  llvm::sys::path::append(folder, path.substr(last + 4));
  return std::string(folder);
}

} // namespace

void writeFiles(const std::vector<OutputFile> &files) {
  std::deque<fs::TempFile> drafts;
  const std::shared_ptr<void> discard(nullptr, [&](void *) {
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
  return {"-Xclang=-dependency-file", "-Xclang=" + std::string(path_), "-Xclang=-MT", "-Xclang=unused",
          "-Xclang=-sys-header-deps"};
}

std::string DependencyRecorder::ruleFor(const std::string &target, const std::set<std::string> &others) const {
  const auto recorded = llvm::MemoryBuffer::getFile(path_);
  if (!recorded || (*recorded)->getBuffer().empty())
    throw std::runtime_error(fmt::format("cannot read the list of included files from '{}'", path_.str().str()));
  std::string rule = escapeForMake(target) + ":", emptyRules; // with which Make survives a header's removal
  std::vector<std::string> paths = prerequisitesOf((*recorded)->getBuffer());
  paths.insert(paths.end(), others.begin(), others.end());
  for (const std::string &path : paths) {
    const std::string word = escapeForMake(withoutDotDots(path));
    rule += " \\\n  " + word;
    emptyRules += word + ":\n";
  }
  return rule + "\n" + emptyRules;
}

} // namespace systole
