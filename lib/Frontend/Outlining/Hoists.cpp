#include "Hoists.h"

#include "Pragmas/Marked.h"
#include "Syntax.h"

#include <llvm/ADT/StringExtras.h>

namespace systole {

using clang::SourceLocation;
using clang::Stmt;
using llvm::isa;

std::optional<Hoist> hoistOf(const Stmt *declaration, llvm::ArrayRef<const Stmt *> run, bool isInTemplate,
                             const clang::ASTContext &context) {
  const auto variables = variablesOf(declaration);
  if (variables.empty() || !declaration->getBeginLoc().isFileID() || !variables[0]->getLocation().isFileID() ||
      std::ssize(variables) != llvm::size(llvm::cast<clang::DeclStmt>(declaration)->decls()))
    return std::nullopt;
  std::vector<std::string> declarators;
  for (const clang::VarDecl *variable : variables) {
    const auto isEarlier = [&](const Stmt *statement) { return statement != declaration; };
    const auto meansAnother = [&](const Stmt *statement) { return mentions(statement, variable->getName()); };
    const clang::Expr *value = variable->getInit();
    if (!variable->hasLocalStorage() || !variable->getType()->isBuiltinType() || variable->hasAttrs() || !value ||
        variable->getType().isVolatileQualified() || variable->getInitStyle() != clang::VarDecl::CInit ||
        isa<clang::InitListExpr>(value) || (variable->getType().isConstQualified() && value->isEvaluatable(context)) ||
        std::any_of(run.begin(), llvm::find_if_not(run, isEarlier), meansAnother))
      return std::nullopt;
    declarators.push_back(variable->getNameAsString() + " = 0");
  }
  // In a template, only a type's own spelling suits every instantiation.
  const clang::TypeLoc written = variables[0]->getTypeSourceInfo()->getTypeLoc().getUnqualifiedLoc();
  std::string type =
      variables[0]->getType().getCanonicalType().getUnqualifiedType().getAsString(context.getPrintingPolicy());
  if (isInTemplate && !written.getAs<clang::BuiltinTypeLoc>()) {
    if (written.getType()->getContainedAutoType() || written.getType().isConstQualified())
      return std::nullopt;
    type = clang::Lexer::getSourceText(clang::CharSourceRange::getTokenRange(written.getSourceRange()),
                                       context.getSourceManager(), context.getLangOpts());
  }
  return Hoist{declaration->getBeginLoc(), variables[0]->getLocation(),
               fmt::format("{} {};", type, llvm::join(declarators, ", "))};
}

const Stmt *withAssignmentsTo(const std::vector<const clang::VarDecl *> &hoisted,
                              llvm::ArrayRef<const Stmt *> statements, const clang::ASTContext &context) {
  std::vector<Stmt *> body;
  for (const Stmt *statement : statements) {
    const auto variables = variablesOf(statement);
    if (variables.empty() || !llvm::is_contained(hoisted, variables[0])) {
      body.push_back(const_cast<Stmt *>(statement));
      continue;
    }
    for (const clang::VarDecl *declared : variables) {
      auto *variable = const_cast<clang::VarDecl *>(declared);
      const clang::QualType type = variable->getType().getUnqualifiedType();
      const SourceLocation at = variable->getLocation();
      auto *name = clang::DeclRefExpr::Create(context, {}, {}, variable, false, at, type, clang::VK_LValue);
      body.push_back(clang::BinaryOperator::Create(context, name, variable->getInit(), clang::BO_Assign, type,
                                                   clang::VK_LValue, clang::OK_Ordinary, at, {}));
    }
  }
  const SourceLocation end = endOf(statements.back(), context).getLocWithOffset(-1);
  return clang::CompoundStmt::Create(context, body, {}, end, end);
}

} // namespace systole
