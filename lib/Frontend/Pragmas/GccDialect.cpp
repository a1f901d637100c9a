#include "GccDialect.h"

#include <clang/AST/ParentMapContext.h>

namespace systole {
namespace {

bool isOpen(const std::vector<clang::SourceRange> &ranges) {
  return !ranges.empty() && ranges.back().getEnd().isInvalid();
}
bool meansWrapping(llvm::StringRef option) { return option.contains("wrapv") || option.contains("no-strict-overflow"); }

/// What takes the value of `e`, or null if that is no expression.
const clang::Expr *userOf(const clang::Expr *e, clang::ASTContext &context) {
  do {
    const clang::DynTypedNodeList parents = context.getParents(*e);
    e = parents.empty() ? nullptr : parents[0].get<clang::Expr>();
  } while (llvm::isa_and_nonnull<clang::ParenExpr, clang::ImplicitCastExpr>(e));
  return e;
}

} // namespace

std::optional<std::string> disputeAbout(const clang::Expr *constant, clang::ASTContext &context) {
  if (const auto *literal = llvm::dyn_cast<clang::FloatingLiteral>(constant);
      literal && literal->getType()->isFloat16Type() && !literal->isExact()) {
    const clang::Expr *user = userOf(constant, context);
    const auto *binary = llvm::dyn_cast_or_null<clang::BinaryOperator>(user);
    if (user &&
        !((llvm::isa<clang::ExplicitCastExpr>(user) || (binary && binary->getOpcode() == clang::BO_Assign)) &&
          user->getType()->isFloat16Type()) &&
        !llvm::isa<clang::InitListExpr>(user))
      return "gcc keeps this literal in a float's precision, and Clang rounds it to a half";
  }
  const auto *name = llvm::dyn_cast<clang::DeclRefExpr>(constant);
  const auto *enumerator = name ? llvm::dyn_cast<clang::EnumConstantDecl>(name->getDecl()) : nullptr;
  if (!enumerator || context.getLangOpts().CPlusPlus || context.hasSameType(constant->getType(), context.IntTy) ||
      llvm::cast<clang::EnumDecl>(enumerator->getDeclContext())->isFixed() || enumerator->getInitVal() > INT32_MAX ||
      enumerator->getInitVal() < INT32_MIN)
    return std::nullopt;
  const clang::Expr *user = userOf(constant, context);
  const auto *binary = llvm::dyn_cast_or_null<clang::BinaryOperator>(user);
  const auto decidesTheType = [&](const clang::Expr *operand) {
    operand = operand->IgnoreParenImpCasts();
    return !llvm::isa_and_nonnull<clang::EnumConstantDecl>(operand->getReferencedDeclOfCallee()) &&
           operand->getType()->isIntegerType() &&
           context.getIntegerTypeOrder(operand->getType(), constant->getType()) >= 0;
  };
  if (!user ||
      llvm::isa<clang::ExplicitCastExpr, clang::CallExpr, clang::ArraySubscriptExpr, clang::InitListExpr>(user) ||
      (binary && (binary->isEqualityOp() || binary->getOpcode() == clang::BO_Assign ||
                  (!binary->isShiftOp() && (decidesTheType(binary->getLHS()) || decidesTheType(binary->getRHS()))))))
    return std::nullopt;
  return fmt::format("compilers differ on whether '{}' is an int, since another value of its enum is too large for one",
                     enumerator->getNameAsString());
}

void GccDialect::see(const clang::Token &token, int openBraces) {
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

void GccDialect::seePragma(llvm::ArrayRef<std::string> words, clang::SourceLocation location) {
  asksForWrapping_ |= llvm::is_contained(words, "optimize") && llvm::any_of(words, meansWrapping);
  if (words.front() != "scalar_storage_order")
    return;
  if (isOpen(pragmas_))
    pragmas_.back().setEnd(location);
  if (llvm::is_contained(words, "big"))
    pragmas_.emplace_back(location, clang::SourceLocation());
}

void GccDialect::seeFlag(llvm::StringRef flag) {
  isAllBigEndian_ |= flag == "-fsso-struct=big-endian";
  hasOtherCharset_ |= flag.starts_with("-f") && flag.contains("-charset=") && !flag.ends_with_insensitive("utf-8");
}

bool GccDialect::isBigEndian(clang::SourceLocation end, const clang::SourceManager &sources) const {
  const auto holds = [&](clang::SourceRange range) {
    return end.isValid() &&
           (range.getBegin().isInvalid() || sources.isBeforeInTranslationUnit(range.getBegin(), end)) &&
           (range.getEnd().isInvalid() || sources.isBeforeInTranslationUnit(end, range.getEnd()));
  };
  return isAllBigEndian_ || llvm::any_of(declarations_, holds) || llvm::any_of(pragmas_, holds);
}

} // namespace systole
