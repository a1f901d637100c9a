// Attributes, pragmas and constants that mean one thing to gcc and another to Clang.
#pragma once

#include "Clang.h"

namespace systole {

class GccDialect {
public:
  /// Each token of the file in turn, with the number of braces that are open after it.
  void see(const clang::Token &token, int openBraces);
  void seePragma(llvm::ArrayRef<std::string> words, clang::SourceLocation location);
  void seeFlag(llvm::StringRef flag);

  /// Whether `optimize("wrapv")` stands anywhere. Wrapping in other functions too changes no valid result.
  bool asksForWrapping() const { return asksForWrapping_; }
  /// Whether `scalar_storage_order("big-endian")` may apply to a struct or a typedef that ends here.
  bool isBigEndian(clang::SourceLocation end, const clang::SourceManager &sources) const;
  /// Whether a flag gives characters other values than UTF-8 does.
  bool hasOtherCharset() const { return hasOtherCharset_; }

private:
  bool asksForWrapping_ = false, isAllBigEndian_ = false, hasOtherCharset_ = false;
  llvm::StringRef attribute_; // the name before the arguments that are being read
  clang::SourceLocation lastSemicolon_;
  std::vector<clang::SourceRange> declarations_, pragmas_; // that are big-endian; the last may still be open
  int bracesAtAttribute_ = 0;
};

/// Why compilers may give this constant different values or types, if it matters where it stands.
std::optional<std::string> disputeAbout(const clang::Expr *constant, clang::ASTContext &context);

} // namespace systole
