// The #if lines that kernels depend on. The host file tests each again, and does not compile if it goes another way,
// as it would under a -D that the translator was not given.
#pragma once

#include "HostMacros.h"

namespace systole {

/// From an #if of the main file to its #endif.
struct Conditional {
  clang::SourceLocation begin, end;
  std::vector<std::string> outcomes; // conditions that held: "!(defined WIDE)", "(R > 2)"
};

void watchConditionals(clang::Preprocessor &preprocessor, std::vector<Conditional> &found);

/// Those that lie in the code, or that hold a name which it uses, each at its #if. Ones around pragmas do not count.
std::vector<MacroAssumption> conditionalsBehind(llvm::ArrayRef<clang::SourceRange> code,
                                                const std::vector<Conditional> &conditionals,
                                                clang::Preprocessor &preprocessor);

} // namespace systole
