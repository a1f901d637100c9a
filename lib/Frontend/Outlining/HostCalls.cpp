#include "HostCalls.h"

#include "Callees.h"
#include "Nests.h"
#include "Syntax.h"

namespace systole {
namespace {

using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

constexpr int kDeepestCalls = 4;

} // namespace

bool alwaysMovesAll(const Stmt *code, clang::ASTContext &context, int depth) {
  if (!effectsOf(code, context).movesAll())
    return false;
  if (const auto *block = dyn_cast<clang::CompoundStmt>(code)) {
    for (const Stmt *statement : block->body()) {
      if (alwaysMovesAll(statement, context, depth))
        return true;
      if (anyIn(statement, llvm::IsaPred<clang::ReturnStmt>))
        break;
    }
    return false;
  }
  if (const auto *choice = dyn_cast<clang::IfStmt>(code);
      choice && !choice->getInit() && !choice->getConditionVariable())
    return alwaysMovesAll(choice->getCond(), context, depth);
  if (isShortLoop(code))
    return alwaysMovesAll(llvm::cast<clang::ForStmt>(code)->getBody(), context, depth);
  return !guardingCallIn(code, context, depth);
}

bool guardsItsEffects(const clang::FunctionDecl *function, int depth) {
  const Stmt *body = splittableBodyOf(function);
  return body && depth < kDeepestCalls && effectsOf(body, function->getASTContext()).movesAll() &&
         !NestFinder({}, {}).holdsNest(body) && !alwaysMovesAll(body, function->getASTContext(), depth + 1);
}

const clang::CallExpr *guardingCallIn(const Stmt *code, clang::ASTContext &context, int depth) {
  const clang::CallExpr *found = nullptr;
  anyIn(isa<clang::Expr, clang::DeclStmt, clang::ReturnStmt>(code) ? code : nullptr, [&](const Stmt *part) {
    const auto *call = dyn_cast<clang::CallExpr>(part);
    const clang::FunctionDecl *function = call && call->getDirectCallee() ? bodyOf(call->getDirectCallee()) : nullptr;
    if (function && !context.getSourceManager().isInSystemHeader(function->getLocation()) &&
        !effectsAround(call, code, context).movesAll() && guardsItsEffects(function, depth))
      found = call;
    return found != nullptr;
  });
  // Those may make the call twice, or not now.
  return anyIn(code, llvm::IsaPred<clang::StmtExpr, clang::LambdaExpr>) ? nullptr : found;
}

} // namespace systole
