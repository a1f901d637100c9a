// In a split statement, `double norm = 0;` may belong to a region while later statements still use the variable.
#pragma once

#include "Clang.h"

namespace systole {

/// A declaration that moves before its region, since later statements use its variables. Its initialisers stay.
struct Hoist {
  clang::SourceLocation begin, firstName;
  std::string declaration;
  bool operator==(const Hoist &) const = default;
};

/// Nothing if the declaration cannot move before `run`, which holds it.
std::optional<Hoist> hoistOf(const clang::Stmt *declaration, llvm::ArrayRef<const clang::Stmt *> run, bool isInTemplate,
                             const clang::ASTContext &context);

/// A block of the statements, with assignments in place of these variables' declarations. It is placed at their end,
/// so that the interpreter takes the variables for ones that were declared before it.
const clang::Stmt *withAssignmentsTo(const std::vector<const clang::VarDecl *> &hoisted,
                                     llvm::ArrayRef<const clang::Stmt *> statements, const clang::ASTContext &context);

} // namespace systole
