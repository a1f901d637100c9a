#include "systole/Frontend/Frontend.h"

#include <clang/Format/Format.h>
#include <llvm/ADT/StringExtras.h>

namespace systole {
namespace {

/// A compiler counts on from a #line directive, so each further line of a statement that was broken needs its own.
std::string repeatLineDirectives(llvm::StringRef code) {
  std::string text;
  llvm::StringRef directive, previous;
  for (const llvm::StringRef line : llvm::split(code.rtrim('\n'), '\n')) {
    const llvm::StringRef words = line.ltrim();
    if (words.starts_with("#line "))
      directive = words.split(" \"").first;
    else if (!directive.empty() && !previous.starts_with("#line ") && !words.empty() && !words.starts_with("#") &&
             !words.starts_with("//"))
      text += directive.str() + '\n';
    text += line.str() + '\n';
    previous = words;
  }
  return text;
}

} // namespace

std::string formatCuda(const std::string &code) {
  clang::format::FormatStyle style = clang::format::getLLVMStyle();
  style.ColumnLimit = 120;
  style.ReflowComments = clang::format::FormatStyle::RCS_Never;
  style.AllowShortFunctionsOnASingleLine = clang::format::FormatStyle::SFS_None;
  const auto whole = clang::tooling::Range(0, static_cast<unsigned>(code.size()));
  return repeatLineDirectives(
      llvm::cantFail(clang::tooling::applyAllReplacements(code, clang::format::reformat(style, code, {whole}))));
}

} // namespace systole
