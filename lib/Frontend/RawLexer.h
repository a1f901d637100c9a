// The tokens of the source as it is written, before the preprocessor.
#pragma once

#include "Clang.h"

namespace systole {

struct RawLine {
  std::vector<clang::Token> tokens;
  clang::SourceLocation end;
};
/// From `start` to the end of its line, or of those that continue it.
RawLine restOfDirective(clang::SourceLocation start, const clang::SourceManager &sources,
                        const clang::LangOptions &language);

/// Those that start in `range`, both ends included. It lies in a file, and not in a macro.
std::vector<clang::Token> rawTokensIn(clang::SourceRange range, const clang::SourceManager &sources,
                                      const clang::LangOptions &language);

} // namespace systole
