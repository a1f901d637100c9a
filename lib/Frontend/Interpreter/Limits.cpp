#include "Limits.h"

#include "Syntax.h"

namespace systole {
namespace {

using llvm::dyn_cast;
using llvm::isa;

/// Sums and products of integers that nothing in the body changes.
bool isSteady(const clang::Expr *e, const clang::Stmt *body) {
  e = e->IgnoreParenCasts();
  if (const auto *operation = dyn_cast<clang::BinaryOperator>(e))
    return (operation->isAdditiveOp() || operation->getOpcode() == clang::BO_Mul) &&
           isSteady(operation->getLHS(), body) && isSteady(operation->getRHS(), body);
  const auto *reference = dyn_cast<clang::DeclRefExpr>(e);
  return e->getType()->isIntegerType() &&
         (isa<clang::IntegerLiteral>(e) || (reference && !mayAssign(body, reference->getDecl())));
}

bool addTests(const clang::Expr *e, const clang::Stmt *body, Limit &limit) {
  const auto *test = dyn_cast<clang::BinaryOperator>(e->IgnoreParenImpCasts());
  if (test && test->getOpcode() == clang::BO_LOr)
    return addTests(test->getLHS(), body, limit) && addTests(test->getRHS(), body, limit);
  limit.tests.push_back(e);
  return test && test->isRelationalOp() && isSteady(test->getLHS(), body) && isSteady(test->getRHS(), body);
}

bool storesOutside(const clang::Stmt *code) {
  if (const auto *assignment = llvm::dyn_cast_or_null<clang::BinaryOperator>(code);
      assignment && assignment->isAssignmentOp()) {
    const clang::Expr *target = assignment->getLHS()->IgnoreParens();
    const auto *element = dyn_cast<clang::ArraySubscriptExpr>(target);
    const auto *array = element ? dyn_cast<clang::DeclRefExpr>(element->getBase()->IgnoreParenImpCasts()) : nullptr;
    if (!isa<clang::DeclRefExpr>(target) && !(array && array->getType()->isArrayType()))
      return true;
  }
  return code && llvm::any_of(code->children(), storesOutside);
}

} // namespace

std::optional<Limit> limitOf(const clang::Stmt *loop) {
  const auto *counted = dyn_cast<clang::ForStmt>(loop);
  const auto *body = counted ? dyn_cast<clang::CompoundStmt>(counted->getBody()) : nullptr;
  if (!body)
    return std::nullopt;
  const auto isSteadyVariable = [&](const clang::Decl *declaration) {
    const auto *variable = dyn_cast<clang::VarDecl>(declaration);
    return variable && variable->getInit() && isSteady(variable->getInit(), body);
  };
  Limit limit = {};
  for (const clang::Stmt *statement : body->body()) {
    const auto *declarations = dyn_cast<clang::DeclStmt>(statement);
    limit.exit = dyn_cast<clang::IfStmt>(statement);
    if (!declarations || !llvm::all_of(declarations->decls(), isSteadyVariable))
      break;
    limit.declarations.push_back(statement);
  }
  const clang::IfStmt *exit = limit.exit;
  const bool bounds = exit && !exit->getInit() && !exit->getElse() && !exit->isConsteval() &&
                      !exit->getConditionVariable() && isa<clang::BreakStmt>(exit->getThen()->IgnoreContainers()) &&
                      addTests(exit->getCond(), body, limit) && storesOutside(body);
  return bounds ? std::optional(limit) : std::nullopt;
}

} // namespace systole
