#include "Callees.h"

#include "Nests.h"
#include "Syntax.h"
#include "systole/IR/Text.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/Mangle.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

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

const clang::CompoundStmt *splittableBodyOf(const clang::FunctionDecl *function) {
  const auto *body = function ? dyn_cast<clang::CompoundStmt>(function->getBody()) : nullptr;
  const auto *method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(function);
  const bool hasOneText = body && !body->body_empty() && !function->isTemplateInstantiation() &&
                          !function->isConstexpr() &&
                          !(method && (method->isVirtual() || clang::isLambdaCallOperator(method)));
  return hasOneText ? body : nullptr;
}

std::optional<Mark> markOfCallee(const clang::CallExpr *call, const Mark &caller, const std::vector<Mark> &marks) {
  std::optional<Mark> callee = markOfBody(call->getDirectCallee() ? bodyOf(call->getDirectCallee()) : nullptr,
                                          *caller.directive, *caller.instances.front().directives, marks);
  if (callee)
    callee->seeksReductions = caller.seeksReductions;
  return callee;
}

std::optional<Mark> markOfBody(const clang::FunctionDecl *function, const Directive &directive,
                               const std::vector<Directive> &directives, const std::vector<Mark> &marks) {
  const clang::CompoundStmt *body = splittableBodyOf(function);
  if (!body)
    return std::nullopt;
  const clang::SourceManager &sources = function->getASTContext().getSourceManager();
  const auto isInBody = [&](const Mark &mark) {
    return mark.directive->isRegion() && sources.isPointWithin(mark.begin, body->getLBracLoc(), body->getRBracLoc());
  };
  if (!sources.isWrittenInMainFile(body->getLBracLoc()) || !sources.isWrittenInMainFile(body->getRBracLoc()) ||
      llvm::any_of(marks, isInBody))
    return std::nullopt;
  const Marked marked = {function, &directives, {body->body_begin(), body->body_end()}, {body}, true};
  return Mark{&directive, body->getLBracLoc().getLocWithOffset(1), body->getRBracLoc(), {marked}, nullptr, true};
}

std::string markerOf(const clang::FunctionDecl *function, const Requests &requests) {
  if (!splittableBodyOf(function) || !function->getIdentifier() || !function->isExternallyVisible() ||
      function->isInlined())
    return {};
  const std::string symbol = clang::ASTNameGenerator(function->getASTContext()).getName(function);
  // Caller and callee must round alike.
  const std::string identity = fmt::format("{} {} {} {}", symbol, requests.fp ? static_cast<int>(*requests.fp) : -1,
                                           requests.tensor ? static_cast<int>(requests.tensor->value) : -1,
                                           llvm::join(requests.reductions, ","));
  return fmt::format("systole_split_{}_{:x}", identifierFrom(function->getName()), llvm::xxh3_64bits(identity));
}

std::string hostMarkerOf(const clang::FunctionDecl *function) {
  const std::string marker = markerOf(function, {});
  return marker.empty() ? marker : marker + "_on_host";
}

bool reachesLoopOverLevels(const clang::Stmt *code) {
  NestFinder nests({}, {});
  std::set<const clang::FunctionDecl *> seen;
  const std::function<bool(const clang::Stmt *)> leadsToOne = [&](const clang::Stmt *part) {
    const auto *call = dyn_cast<clang::CallExpr>(part);
    const clang::FunctionDecl *callee =
        call && call->getDirectCallee() && nests.holdsNest(call) ? bodyOf(call->getDirectCallee()) : nullptr;
    return isLoop(part) ? nests.isOverLevels(part)
                        : callee && seen.insert(callee).second && anyIn(callee->getBody(), leadsToOne);
  };
  return anyIn(code, leadsToOne);
}

} // namespace systole
