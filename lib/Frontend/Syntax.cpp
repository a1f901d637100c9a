#include "Syntax.h"

#include "Files.h"

namespace systole {

using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

bool anyIn(const Stmt *code, llvm::function_ref<bool(const Stmt *)> test) {
  return code && (test(code) || llvm::any_of(code->children(), [&](const Stmt *child) { return anyIn(child, test); }));
}

std::vector<const clang::VarDecl *> variablesOf(const Stmt *statement) {
  std::vector<const clang::VarDecl *> variables;
  if (const auto *declarations = dyn_cast<clang::DeclStmt>(statement))
    for (const clang::Decl *declaration : declarations->decls())
      if (const auto *variable = dyn_cast<clang::VarDecl>(declaration))
        variables.push_back(variable);
  return variables;
}

bool mentions(const Stmt *code, llvm::StringRef name) {
  return anyIn(code, [&](const Stmt *part) {
    const auto *reference = dyn_cast<clang::DeclRefExpr>(part);
    const auto *member = dyn_cast<clang::MemberExpr>(part);
    const clang::NamedDecl *named = reference ? reference->getDecl() : member ? member->getMemberDecl() : nullptr;
    return named && named->getIdentifier() && named->getName() == name;
  });
}

bool mayAssign(const Stmt *code, const clang::ValueDecl *variable) {
  if (!code || variable->getType().isConstQualified())
    return false;
  if (const auto *lambda = dyn_cast<clang::LambdaExpr>(code))
    return mayAssign(lambda->getBody(), variable);
  const auto *cast = dyn_cast<clang::ImplicitCastExpr>(code);
  const bool reads = llvm::isa<clang::UnaryExprOrTypeTraitExpr>(code) ||
                     (cast && (cast->getCastKind() == clang::CK_LValueToRValue ||
                               (cast->getCastKind() == clang::CK_NoOp && cast->getType().isConstQualified())));
  return llvm::any_of(code->children(), [&](const Stmt *child) {
    const auto *e = llvm::dyn_cast_or_null<clang::Expr>(child);
    const auto *name = e ? dyn_cast<clang::DeclRefExpr>(e->IgnoreParens()) : nullptr;
    return name && name->getDecl() == variable ? !reads : mayAssign(child, variable);
  });
}

const clang::FunctionDecl *bodyOf(const clang::FunctionDecl *function) {
  const clang::FunctionDecl *definition = nullptr;
  const bool isChosenLater =
      function->isWeak() || (function->isMultiVersion() && !function->isTargetClonesMultiVersion());
  return function->hasBody(definition) && definition->getBody() && !isChosenLater ? definition : nullptr;
}

bool isStandard(clang::QualType type, llvm::StringRef name) {
  const clang::CXXRecordDecl *record = type->getAsCXXRecordDecl();
  return record && record->isInStdNamespace() && record->getIdentifier() && record->getName() == name;
}

bool isPlainIterator(clang::QualType type) {
  const auto *wrapper = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  return wrapper ? llvm::is_contained({"__normal_iterator", "__wrap_iter"}, wrapper->getName()) &&
                       wrapper->getTemplateArgs()[0].getAsType()->isPointerType()
                 : type->isPointerType();
}

bool needsDestroying(clang::QualType type) {
  if (type.isDestructedType() != clang::QualType::DK_cxx_destructor)
    return false;
  const clang::CXXRecordDecl *record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  const clang::CXXDestructorDecl *destructor = record->getDestructor();
  const auto needsIt = [](const auto &part) { return needsDestroying(part.getType()); };
  return !destructor || !(destructor->isDefaulted() || destructor->hasTrivialBody()) ||
         llvm::any_of(record->bases(), needsIt) || llvm::any_of(llvm::make_pointee_range(record->fields()), needsIt);
}

clang::CharSourceRange ownTextOf(const Stmt *code, const clang::ASTContext &context) {
  const clang::SourceManager &sources = context.getSourceManager();
  const clang::CharSourceRange range = clang::Lexer::makeFileCharRange(
      clang::CharSourceRange::getTokenRange(code->getSourceRange()), sources, context.getLangOpts());
  const bool isOwnText = range.isValid() && range.getBegin() == sources.getExpansionLoc(code->getBeginLoc());
  return isOwnText && isRewritable(range.getBegin(), sources) ? range : clang::CharSourceRange();
}

const Stmt *jumpOver(const Stmt *declaration, const clang::CompoundStmt *block, const clang::FunctionDecl *function) {
  const auto later = llvm::make_range(llvm::find(block->body(), declaration), block->body_end());
  const auto isInScope = [&](const Stmt *code) {
    return llvm::any_of(later, [&](const Stmt *s) { return anyIn(s, [&](const Stmt *part) { return part == code; }); });
  };
  const auto entersScope = [&](const Stmt *code) {
    if (const auto *jump = dyn_cast<clang::GotoStmt>(code))
      return isInScope(jump->getLabel()->getStmt()) && !isInScope(jump);
    if (const auto *address = dyn_cast<clang::AddrLabelExpr>(code))
      return isInScope(address->getLabel()->getStmt());
    if (const auto *choice = dyn_cast<clang::SwitchStmt>(code); choice && !isInScope(choice))
      for (const clang::SwitchCase *label = choice->getSwitchCaseList(); label; label = label->getNextSwitchCase())
        if (isInScope(label))
          return true;
    return false;
  };
  const Stmt *found = nullptr;
  anyIn(function->getBody(), [&](const Stmt *code) { return (found = entersScope(code) ? code : nullptr) != nullptr; });
  return found;
}

std::vector<const Stmt *> innerStatementsOf(const Stmt *code) {
  std::vector<const Stmt *> inner;
  if (const auto *choice = dyn_cast<clang::IfStmt>(code))
    inner = {choice->getThen(), choice->getElse()};
  else if (isa<clang::CompoundStmt, clang::CXXTryStmt>(code))
    inner.assign(code->child_begin(), code->child_end());
  else if (const auto *loop = dyn_cast<clang::DoStmt>(code))
    inner = {loop->getBody()};
  else if (isa<clang::ForStmt, clang::WhileStmt, clang::CXXForRangeStmt, clang::SwitchStmt, clang::SwitchCase,
               clang::LabelStmt, clang::AttributedStmt, clang::CXXCatchStmt>(code))
    for (const Stmt *child : code->children())
      inner = {child};
  std::erase(inner, nullptr);
  return inner;
}

} // namespace systole
