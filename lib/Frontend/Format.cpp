#include "systole/Frontend/Frontend.h"

#include <clang/Format/Format.h>

namespace systole {

std::string formatCuda(const std::string &code) {
  clang::format::FormatStyle style = clang::format::getLLVMStyle();
  style.ColumnLimit = 120;
  style.ReflowComments = clang::format::FormatStyle::RCS_Never;
  style.AllowShortFunctionsOnASingleLine = clang::format::FormatStyle::SFS_None;
  const auto whole = clang::tooling::Range(0, static_cast<unsigned>(code.size()));
  return llvm::cantFail(clang::tooling::applyAllReplacements(code, clang::format::reformat(style, code, {whole})));
}

} // namespace systole
