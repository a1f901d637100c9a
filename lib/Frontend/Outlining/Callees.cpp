#include "Callees.h"

#include "Syntax.h"

#include <clang/AST/ASTLambda.h>

namespace systole {

using llvm::dyn_cast;

const clang::CallExpr *soleCallIn(const clang::Stmt *statement) {
  if (const auto *exit = dyn_cast<clang::ReturnStmt>(statement))
    return exit->getRetValue() ? soleCallIn(exit->getRetValue()) : nullptr;
  if (const auto *declaration = dyn_cast<clang::DeclStmt>(statement)) {
    const auto *variable =
        declaration->isSingleDecl() ? dyn_cast<clang::VarDecl>(declaration->getSingleDecl()) : nullptr;
    const bool isPlain = variable && variable->hasLocalStorage() && variable->hasInit() &&
                         variable->getInitStyle() == clang::VarDecl::CInit;
    return isPlain ? soleCallIn(variable->getInit()) : nullptr;
  }
  const auto *e = dyn_cast<clang::Expr>(statement);
  const bool isPrvalue = e && e->IgnoreImplicit()->IgnoreParenCasts()->isPRValue();
  e = e ? e->IgnoreImplicit()->IgnoreParenCasts() : nullptr;
  if (const auto *assignment = llvm::dyn_cast_or_null<clang::BinaryOperator>(e);
      assignment && assignment->isAssignmentOp()) {
    const auto *name = dyn_cast<clang::DeclRefExpr>(assignment->getLHS()->IgnoreParens());
    return name && llvm::isa<clang::VarDecl>(name->getDecl()) && name->getDecl()->getType()->isScalarType()
               ? soleCallIn(assignment->getRHS())
               : nullptr;
  }
  return isPrvalue ? dyn_cast<clang::CallExpr>(e) : nullptr;
}

std::optional<Mark> markOfCallee(const clang::CallExpr *call, const Mark &caller, const std::vector<Mark> &marks) {
  const clang::FunctionDecl *function = call->getDirectCallee() ? bodyOf(call->getDirectCallee()) : nullptr;
  const auto *body = function ? dyn_cast<clang::CompoundStmt>(function->getBody()) : nullptr;
  const auto *method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(function);
  if (!body || body->body_empty() || function->isTemplateInstantiation() || function->isConstexpr() ||
      (method && (method->isVirtual() || clang::isLambdaCallOperator(method))))
    return std::nullopt;
  const clang::SourceManager &sources = function->getASTContext().getSourceManager();
  const auto isInBody = [&](const Mark &mark) {
    return mark.directive->isRegion() && sources.isPointWithin(mark.begin, body->getLBracLoc(), body->getRBracLoc());
  };
  if (!sources.isWrittenInMainFile(body->getLBracLoc()) || !sources.isWrittenInMainFile(body->getRBracLoc()) ||
      llvm::any_of(marks, isInBody))
    return std::nullopt;
  const Marked marked = {
      function, caller.instances.front().directives, {body->body_begin(), body->body_end()}, {body}, true};
  return Mark{caller.directive, body->getLBracLoc().getLocWithOffset(1), body->getRBracLoc(), {marked}, nullptr, true};
}

} // namespace systole
