#include "HostCompiler.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>

#include <fstream>
#include <stdexcept>

namespace systole {
namespace {

class TemporaryFile {
public:
  explicit TemporaryFile(llvm::StringRef suffix) {
    if (const std::error_code error = llvm::sys::fs::createTemporaryFile("systole", suffix, path_))
      throw std::runtime_error("cannot create a temporary file: " + error.message());
    remover_.setFile(path_);
  }
  llvm::StringRef path() const { return path_; }
  std::string text() const {
    const auto buffer = llvm::MemoryBuffer::getFile(path_);
    if (!buffer)
      throw std::runtime_error("cannot read a temporary file: " + buffer.getError().message());
    return (*buffer)->getBuffer().trim().str();
  }

private:
  llvm::SmallString<128> path_;
  llvm::FileRemover remover_;
};

} // namespace

MacroTable macrosIn(std::string_view text) {
  MacroTable macros;
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    const bool defines = line.consume_front("#define ");
    const llvm::StringRef name = line.take_until([](char c) { return c == ' ' || c == '('; });
    if (defines)
      macros[name.str()] = line.drop_front(name.size()).rtrim();
    else if (line.consume_front("#undef "))
      macros.erase(line.trim().str());
  }
  return macros;
}

std::string HostCompiler::preprocess(const std::string &text, const std::string &mode) const {
  const auto fail = [&](const std::string &why) {
    return std::runtime_error(fmt::format("cannot ask '{}' for its macros: {}\nname the compiler that will build the "
                                          "host file with --host-compiler=PROGRAM",
                                          program_, why));
  };
  const llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(program_);
  if (!path)
    throw fail("it is not on the PATH");
  const TemporaryFile input(isCxx_ ? "cpp" : "c"), output("txt"), errors("txt");
  std::ofstream(input.path().str()) << text << '\n';
  std::vector<llvm::StringRef> words = {program_};
  words.insert(words.end(), flags_.begin(), flags_.end());
  words.insert(words.end(), {"-w", "-E", mode, input.path()});
  std::string message;
  if (llvm::sys::ExecuteAndWait(*path, words, std::nullopt, {{"", output.path(), errors.path()}}, 0, 0, &message) != 0)
    throw fail(message.empty() ? errors.text() : message);
  return output.text();
}

} // namespace systole
