// A loop over cells cannot be left early, but a break at the top of its body may only be a second bound:
//
//   for (int i = 0; i < 16; i++) { int x = left + i; if (x >= w) break; ... }
#pragma once

#include "Clang.h"

namespace systole {

struct Limit {
  std::vector<const clang::Stmt *> declarations; // what comes before it, which has no effect
  const clang::IfStmt *exit;
  std::vector<const clang::Expr *> tests; // the loop ends when any of them holds
};

/// Finds such a break, in a loop that stores through a pointer or a call.
std::optional<Limit> limitOf(const clang::Stmt *loop);

} // namespace systole
