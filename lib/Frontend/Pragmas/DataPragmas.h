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

/// A section with what Clang made of it.
struct ParsedSection {
  const Section *section;
  const clang::Expr *array;
  std::vector<const clang::Expr *> bounds;
};
std::vector<ParsedSection> sectionsOf(const Mark &pragma, const Marked &instance);

/// What a subscript of this type gives, if that is an object in memory.
clang::QualType elementOf(clang::QualType type, const clang::ASTContext &context);

/// The statements that do the pragma's work in the host file. Throws a Refusal for one that is misplaced, or that names
/// something other than an array. Each guard that a data pragma declares starts with `prefix`.
std::string hostCodeOf(const Mark &pragma, const std::string &prefix, clang::ASTContext &context);

/// Where a data pragma's block must open: before any pragma that belongs to its loop.
clang::SourceLocation startOfScope(const Mark &scope);

} // namespace systole
