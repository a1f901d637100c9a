// #pragma systole data and update. Clang parses their sections as the arguments of a call that stands in for the
// pragma, so names are looked up, captured and kept alive just as they will be in the host file.
#pragma once

#include "Marked.h"

namespace systole {

/// The function that the stand-in calls.
constexpr const char *kStandInName = "__systole_pragma";

inline bool isStandIn(const clang::FunctionDecl *function) {
  return function && function->getIdentifier() && function->getName() == kStandInName;
}
inline bool isUpdate(const clang::Stmt *statement) {
  const auto *call = llvm::dyn_cast<clang::CallExpr>(statement);
  return call && isStandIn(call->getDirectCallee());
}

/// Fills `directive` from the pragma's tokens, which start with `data` or `update`. Gives those of the stand-in.
std::vector<clang::Token> parseDataPragma(std::span<const clang::Token> tokens, clang::Preprocessor &preprocessor,
                                          Directive &directive);

/// The statements that do the pragma's work in the host file. Throws a Refusal for one that is misplaced, or that names
/// something other than an array. Each guard that a data pragma declares starts with `prefix`.
std::string hostCodeOf(const Mark &pragma, const std::string &prefix, clang::ASTContext &context);

/// Where a data pragma's block must open: before any pragma that belongs to its loop.
clang::SourceLocation startOfScope(const Mark &scope);

/// Warns where host code in a data scope uses one of its arrays with no update in sight.
void warnOfHostAccesses(const Mark &scope, const std::vector<Mark> &marks, clang::ASTContext &context);

} // namespace systole
