#include "Liveness.h"

namespace systole {
namespace {

using clang::Stmt;
using llvm::dyn_cast;

bool names(const Stmt *statement, const clang::ValueDecl *variable) {
  const auto *e = llvm::dyn_cast_or_null<clang::Expr>(statement);
  const auto *reference = e ? dyn_cast<clang::DeclRefExpr>(e->IgnoreParens()) : nullptr;
  return reference && reference->getDecl() == variable;
}

bool contains(const Stmt *code, llvm::function_ref<bool(const Stmt *)> test) {
  return code &&
         (test(code) || llvm::any_of(code->children(), [&](const Stmt *child) { return contains(child, test); }));
}

bool declares(const Stmt *statement, const clang::ValueDecl *variable) {
  const auto *declarations = dyn_cast<clang::DeclStmt>(statement);
  return declarations && llvm::is_contained(declarations->decls(), variable);
}

/// Whether anything but the marked statements names the variable.
bool isNamedOutside(const clang::ValueDecl *variable, const Stmt *code, const Marked &marked) {
  return code && !llvm::is_contained(marked.written(), code) &&
         (names(code, variable) ||
          llvm::any_of(code->children(), [&](const Stmt *child) { return isNamedOutside(variable, child, marked); }));
}

bool isRead(const Stmt *statement) {
  const auto *cast = dyn_cast<clang::ImplicitCastExpr>(statement);
  return cast && (cast->getCastKind() == clang::CK_LValueToRValue ||
                  (cast->getCastKind() == clang::CK_NoOp && cast->getType().isConstQualified()));
}

/// Whether this is the variable or a part of it. If so, `subscripts` gains those on the way.
bool namesPart(const Stmt *statement, const clang::ValueDecl *variable, std::vector<const Stmt *> &subscripts) {
  const auto *e = llvm::dyn_cast_or_null<clang::Expr>(statement);
  const auto *element = e ? dyn_cast<clang::ArraySubscriptExpr>(e->IgnoreParens()) : nullptr;
  if (const auto *member = e ? dyn_cast<clang::MemberExpr>(e->IgnoreParens()) : nullptr)
    return !member->isArrow() && llvm::isa<clang::FieldDecl>(member->getMemberDecl()) &&
           namesPart(member->getBase(), variable, subscripts);
  if (!element)
    return names(statement, variable);
  const clang::Expr *array = element->getBase()->IgnoreImpCasts();
  if (!array->getType()->isArrayType() || !namesPart(array, variable, subscripts))
    return false;
  subscripts.push_back(element->getIdx());
  return true;
}

/// The call in `x = std::max(a, b)`, whose reference to one of its arguments is read at once.
const clang::CallExpr *choiceReadBy(const clang::ImplicitCastExpr *cast) {
  const auto *call = cast && cast->getCastKind() == clang::CK_LValueToRValue
                         ? dyn_cast<clang::CallExpr>(cast->getSubExpr()->IgnoreParens())
                         : nullptr;
  const clang::FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  const bool chooses = callee && callee->isInStdNamespace() && call->getNumArgs() == 2 &&
                       llvm::is_contained({"min", "max"}, callee->getNameAsString());
  return chooses && call->getType()->isArithmeticType() ? call : nullptr;
}

/// The operand that an lvalue such as `x = 1`, `++x` or `f(), x` stands for. Anything else stands for itself.
const Stmt *objectOf(const Stmt *code) {
  const auto *e = llvm::dyn_cast_or_null<clang::Expr>(code);
  if (!e || !e->isGLValue())
    return code;
  if (const auto *binary = dyn_cast<clang::BinaryOperator>(e->IgnoreParens()))
    return objectOf(binary->isCommaOp() ? binary->getRHS() : binary->getLHS());
  const auto *unary = dyn_cast<clang::UnaryOperator>(e->IgnoreParens());
  return unary && unary->isIncrementDecrementOp() ? objectOf(unary->getSubExpr()) : code;
}

/// Whether `code` could keep a reference to an lvalue that it is given.
bool mayBind(const Stmt *code) {
  if (const auto *cast = dyn_cast<clang::CastExpr>(code); cast && cast->getCastKind() == clang::CK_ToVoid)
    return false;
  return llvm::isa<clang::Expr, clang::DeclStmt, clang::ReturnStmt>(code) && !llvm::isa<clang::ExprWithCleanups>(code);
}

/// Whether the variable could be read under another name.
bool escapes(const clang::ValueDecl *variable, const Stmt *code, const Marked &marked) {
  if (!code || llvm::is_contained(marked.written(), code))
    return false;
  if (llvm::isa<clang::LambdaExpr>(code))
    return contains(code, [&](const Stmt *inner) { return names(inner, variable); });
  const auto *cast = dyn_cast<clang::ImplicitCastExpr>(code);
  if (const clang::CallExpr *choice = choiceReadBy(cast))
    return llvm::any_of(choice->arguments(), [&](const clang::Expr *argument) {
      return !names(argument->IgnoreImpCasts(), variable) && escapes(variable, argument, marked);
    });
  const auto *unary = dyn_cast<clang::UnaryOperator>(code);
  const bool plain = (cast && cast->getCastKind() == clang::CK_LValueToRValue) ||
                     (unary && unary->isIncrementDecrementOp()) ||
                     llvm::isa<clang::BinaryOperator, clang::ParenExpr, clang::UnaryExprOrTypeTraitExpr>(code);
  return llvm::any_of(code->children(), [&](const Stmt *child) {
    std::vector<const Stmt *> subscripts;
    if (!namesPart(child, variable, subscripts))
      return (!plain && mayBind(code) && namesPart(objectOf(child), variable, subscripts)) ||
             escapes(variable, child, marked);
    return !plain || llvm::any_of(subscripts, [&](const Stmt *inner) { return escapes(variable, inner, marked); });
  });
}

bool hasOtherUse(const clang::ValueDecl *variable, const Stmt *code) {
  if (!code || llvm::isa<clang::UnaryExprOrTypeTraitExpr>(code))
    return false;
  // A local class sees the static variables of its function.
  if (const auto *declarations = dyn_cast<clang::DeclStmt>(code))
    for (const clang::Decl *declaration : declarations->decls())
      if (const auto *record = dyn_cast<clang::CXXRecordDecl>(declaration); record && !record->decls_empty())
        return true;
  if (const auto *lambda = dyn_cast<clang::LambdaExpr>(code); lambda && lambda->isGenericLambda())
    return contains(code, [&](const Stmt *inner) { return names(inner, variable); });
  const auto *cast = dyn_cast<clang::ImplicitCastExpr>(code);
  return llvm::any_of(code->children(), [&](const Stmt *child) {
    std::vector<const Stmt *> subscripts;
    if (!namesPart(child, variable, subscripts))
      return hasOtherUse(variable, child);
    return !cast || cast->getCastKind() != clang::CK_LValueToRValue ||
           llvm::any_of(subscripts, [&](const Stmt *inner) { return hasOtherUse(variable, inner); });
  });
}

enum class Use : std::uint8_t { None, Read, Overwritten };

/// What running `code` does first with the variable's present value.
Use firstUse(const clang::ValueDecl *variable, const Stmt *code) {
  if (!code)
    return Use::None;
  if (names(code, variable))
    return Use::Read;
  if (declares(code, variable))
    return Use::Overwritten;
  if (const auto *assignment = dyn_cast<clang::BinaryOperator>(code);
      assignment && assignment->getOpcode() == clang::BO_Assign && names(assignment->getLHS(), variable))
    return firstUse(variable, assignment->getRHS()) == Use::Read ? Use::Read : Use::Overwritten;

  const auto *binary = dyn_cast<clang::BinaryOperator>(code);
  const bool inOrder =
      llvm::isa<clang::CompoundStmt>(code) || (binary && (binary->isCommaOp() || binary->isAssignmentOp()));
  if (const auto *loop = dyn_cast<clang::ForStmt>(code);
      loop && firstUse(variable, loop->getInit()) == Use::Overwritten)
    return Use::Overwritten;
  bool mayLeave = false;
  for (const Stmt *child : code->children()) {
    const Use use = firstUse(variable, child);
    if (use == Use::Read)
      return use;
    if (use == Use::Overwritten && inOrder &&
        !contains(code, [](const Stmt *s) { return llvm::isa<clang::SwitchCase>(s); }))
      return mayLeave ? Use::None : use;
    mayLeave |= contains(child, [](const Stmt *s) { return llvm::isa<clang::BreakStmt, clang::ContinueStmt>(s); });
  }
  return Use::None;
}

} // namespace

bool isLiveAfter(const clang::ValueDecl *variable, const Marked &marked) {
  const auto *local = dyn_cast<clang::VarDecl>(variable);
  const Stmt *body = marked.function->getBody();
  if (llvm::any_of(marked.written(), [&](const Stmt *statement) { return declares(statement, variable); }))
    return isNamedOutside(variable, body, marked);
  if (!local || !local->hasLocalStorage() || local->getType()->isReferenceType() ||
      local->getParentFunctionOrMethod() != marked.function || escapes(variable, body, marked) ||
      contains(body, [](const Stmt *s) { return llvm::isa<clang::LabelStmt, clang::CXXTryStmt>(s); }))
    return true;

  // Once a break or continue may have been taken, an assignment further on may be missed.
  bool certain = true;
  const Stmt *inner = marked.written().back();
  for (const Stmt *ancestor : llvm::reverse(marked.ancestors)) {
    const bool repeats = llvm::isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt, clang::CXXForRangeStmt>(ancestor);
    const bool isBlock = llvm::isa<clang::CompoundStmt>(ancestor);
    bool later = false;
    for (const Stmt *child : ancestor->children()) {
      const Use use = repeats || (isBlock && later) ? firstUse(variable, child) : Use::None;
      if (use == Use::Read)
        return true;
      if (use == Use::Overwritten && isBlock && certain)
        return false;
      if (later && contains(child, [](const Stmt *s) { return llvm::isa<clang::BreakStmt, clang::ContinueStmt>(s); }))
        certain = false;
      later |= child == inner;
    }
    inner = ancestor;
  }
  return false;
}

bool isOnlyRead(const clang::VarDecl *variable) {
  const auto *function = llvm::dyn_cast_or_null<clang::FunctionDecl>(variable->getParentFunctionOrMethod());
  return function && !variable->hasExternalStorage() && !hasOtherUse(variable, function->getBody());
}

bool mayChange(const clang::ValueDecl *variable, const Stmt *code) {
  if (!code || variable->getType().isConstQualified())
    return false;
  if (const auto *lambda = dyn_cast<clang::LambdaExpr>(code))
    return mayChange(variable, lambda->getBody());
  const bool harmless = isRead(code) || llvm::isa<clang::UnaryExprOrTypeTraitExpr>(code);
  return llvm::any_of(code->children(), [&](const Stmt *child) {
    return names(child, variable) ? !harmless : mayChange(variable, child);
  });
}

} // namespace systole
