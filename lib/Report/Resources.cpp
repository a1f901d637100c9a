#include "systole/Report/Resources.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>

#include <stdexcept>

namespace systole {
namespace {

class ScratchFile {
public:
  explicit ScratchFile(llvm::StringRef suffix) {
    check(llvm::sys::fs::createTemporaryFile("systole", suffix, path_));
    remover_.setFile(path_);
  }

  llvm::StringRef path() const { return path_; }
  void write(llvm::StringRef text) const { check(llvm::sys::writeFileWithEncoding(path_, text)); }
  std::string read() const {
    const auto buffer = llvm::MemoryBuffer::getFile(path_);
    check(buffer.getError());
    return (*buffer)->getBuffer().str();
  }

private:
  static void check(std::error_code error) {
    if (error)
      throw std::runtime_error("cannot use a temporary file: " + error.message());
  }

  llvm::SmallString<128> path_;
  llvm::FileRemover remover_;
};

void readNumberBefore(llvm::StringRef words, llvm::StringRef line, int &number) {
  if (line.contains(words))
    llvm::to_integer(line.split(words).first.rsplit(' ').second, number, 10);
}

std::vector<Resources::Instance> instancesIn(llvm::StringRef log) {
  std::vector<Resources::Instance> instances;
  llvm::StringRef entry, subject; // The functions that a kernel calls have properties of their own.
  for (const llvm::StringRef line : llvm::split(log, '\n')) {
    if (line.contains("Compiling entry function '")) {
      entry = line.split('\'').second.split('\'').first;
      instances.push_back({llvm::StringRef(llvm::demangle(entry)).split('(').first.str()});
    } else if (line.contains("Function properties for ")) {
      subject = line.rsplit(' ').second;
    } else if (!instances.empty() && subject == entry) {
      readNumberBefore(" bytes spill stores", line, instances.back().spilledBytes);
      readNumberBefore(" registers", line, instances.back().registers);
      readNumberBefore(" bytes smem", line, instances.back().sharedBytes);
    }
  }
  return instances;
}

} // namespace

Resources measureResources(const std::string &kernels, const std::string &runtimeHeaders,
                           std::string_view architecture) {
  const llvm::ErrorOr<std::string> nvcc = llvm::sys::findProgramByName("nvcc");
  if (!nvcc)
    return {.whyNone = "nvcc is not on the PATH"};
  const ScratchFile source("cu"), binary("cubin"), log("txt");
  source.write(kernels);
  const int status = llvm::sys::ExecuteAndWait(*nvcc,
                                               {*nvcc, "-std=c++17", "-O3", "-arch", architecture, "-cubin",
                                                "-Xptxas=-v", "-I", runtimeHeaders, source.path(), "-o", binary.path()},
                                               std::nullopt, {llvm::StringRef(), log.path(), log.path()});
  if (status != 0)
    return {.whyNone = "nvcc failed", .log = log.read()};
  return {instancesIn(log.read())};
}

} // namespace systole
