#include "Dialect.h"

namespace systole {
namespace {

bool isOpen(const std::vector<clang::SourceRange> &ranges) {
  return !ranges.empty() && ranges.back().getEnd().isInvalid();
}
bool meansWrapping(llvm::StringRef option) { return option.contains("wrapv") || option.contains("no-strict-overflow"); }

} // namespace

void Dialect::see(const clang::Token &token, int openBraces) {
  if (token.is(clang::tok::string_literal) && token.getLiteralData()) {
    const llvm::StringRef text(token.getLiteralData(), token.getLength());
    asksForWrapping_ |= attribute_ == "optimize" && meansWrapping(text);
    if (attribute_ == "scalar_storage_order" && text.contains("big") && !isOpen(declarations_)) {
      declarations_.emplace_back(lastSemicolon_, clang::SourceLocation());
      bracesAtAttribute_ = openBraces;
    }
  } else if (!token.isOneOf(clang::tok::l_paren, clang::tok::comma)) {
    attribute_ = token.is(clang::tok::identifier) ? token.getIdentifierInfo()->getName().trim('_') : "";
  }
  if (token.isNot(clang::tok::semi))
    return;
  lastSemicolon_ = token.getLocation();
  if (isOpen(declarations_) && openBraces <= bracesAtAttribute_)
    declarations_.back().setEnd(token.getLocation());
}

void Dialect::seePragma(llvm::ArrayRef<std::string> words, clang::SourceLocation location) {
  asksForWrapping_ |= llvm::is_contained(words, "optimize") && llvm::any_of(words, meansWrapping);
  if (words.front() != "scalar_storage_order")
    return;
  if (isOpen(pragmas_))
    pragmas_.back().setEnd(location);
  if (llvm::is_contained(words, "big"))
    pragmas_.emplace_back(location, clang::SourceLocation());
}

bool Dialect::isBigEndian(clang::SourceLocation end, const clang::SourceManager &sources) const {
  const auto holds = [&](clang::SourceRange range) {
    return end.isValid() &&
           (range.getBegin().isInvalid() || sources.isBeforeInTranslationUnit(range.getBegin(), end)) &&
           (range.getEnd().isInvalid() || sources.isBeforeInTranslationUnit(end, range.getEnd()));
  };
  return isAllBigEndian_ || llvm::any_of(declarations_, holds) || llvm::any_of(pragmas_, holds);
}

} // namespace systole
