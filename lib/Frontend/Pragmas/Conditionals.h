// The #if lines that kernels depend on. The host file tests each again, and does not compile if it goes another way,
// as it would with another compiler, or under a -D that the translator was not given.
#pragma once

#include "Clang.h"

namespace systole {

/// From an #if in the user's code to its #endif.
struct Conditional {
  clang::SourceLocation begin, end;
  std::vector<std::string> outcomes = {}; // conditions that held: "!(defined WIDE)", "(R > 2)"
  std::vector<clang::Token> tested = {};
};

void watchConditionals(clang::Preprocessor &preprocessor, std::vector<Conditional> &found);

/// Those that lie in the code or that hold a name which it uses, apart from ones around pragmas. A header's count only
/// if the top of the host file can repeat them, since the compiler and its flags alone decide them.
std::vector<Conditional> conditionalsBehind(llvm::ArrayRef<clang::SourceRange> code,
                                            const std::vector<Conditional> &conditionals,
                                            clang::Preprocessor &preprocessor, const clang::ASTContext &context);

} // namespace systole
