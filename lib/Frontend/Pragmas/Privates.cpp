#include "Privates.h"

#include "Syntax.h"

namespace systole {
namespace {

using llvm::dyn_cast;

/// The counters of the loops that the directive shares out. After `simd`, they hold their last values.
std::set<std::string> countersOf(const clang::Stmt *statement, const Directive &directive) {
  const auto has = [&](llvm::StringRef word) { return llvm::is_contained(directive.words, word); };
  int loops = (has("for") || has("taskloop") || has("distribute")) && !has("simd") ? 1 : 0;
  if (const auto collapse = llvm::find(directive.words, "collapse"); loops > 0 && collapse + 1 < directive.words.end())
    loops = llvm::StringRef(collapse[1]).getAsInteger(10, loops) ? 1 : loops;
  std::set<std::string> counters;
  for (; const auto *loop = loops-- > 0 ? dyn_cast<clang::ForStmt>(statement->IgnoreContainers()) : nullptr;
       statement = loop->getBody())
    if (const auto *start = llvm::dyn_cast_or_null<clang::BinaryOperator>(loop->getInit()))
      if (const auto *name = dyn_cast<clang::DeclRefExpr>(start->getLHS());
          name && !directive.names.contains(name->getDecl()->getNameAsString()))
        counters.insert(name->getDecl()->getNameAsString());
  return counters;
}

/// A target region has its own copy of a scalar that no clause names, and so has a task of an unshared local one.
bool isPrivateByDefault(const clang::VarDecl *variable, const Directive &directive,
                        const std::vector<Directive> &directives) {
  const auto has = [](const Directive &d, llvm::StringRef word) { return llvm::is_contained(d.words, word); };
  if (directive.names.contains(variable->getNameAsString()) || has(directive, "default") ||
      has(directive, "defaultmap"))
    return false;
  if (has(directive, "target"))
    return !has(directive, "data");
  const auto *function = llvm::dyn_cast_or_null<clang::FunctionDecl>(variable->getParentFunctionOrMethod());
  if (!(has(directive, "task") || has(directive, "taskloop")) || has(directive, "parallel") || !function ||
      !variable->hasLocalStorage())
    return false;
  const clang::SourceManager &sources = variable->getASTContext().getSourceManager();
  return !anyIn(function->getBody(), [&](const clang::Stmt *around) {
    return directiveOn(around, directives, [&](const Directive &other) {
             return has(other, "parallel") && !other.privates.contains(variable->getNameAsString()) &&
                    sources.isPointWithin(other.begin, variable->getLocation(), directive.begin) &&
                    !sources.isBeforeInTranslationUnit(around->getEndLoc(), directive.next);
           }) != nullptr;
  });
}

} // namespace

std::vector<const clang::DeclRefExpr *> privatesOf(const clang::Stmt *statement,
                                                   const std::vector<Directive> &directives) {
  std::vector<const clang::DeclRefExpr *> found;
  std::set<const clang::Decl *> seen;
  anyIn(directiveOn(statement, directives, std::mem_fn(&Directive::isActive)) ? statement : nullptr,
        [&](const clang::Stmt *code) {
          llvm::for_each(variablesOf(code), [&](const clang::VarDecl *own) { seen.insert(own); });
          if (const auto *lambda = dyn_cast<clang::LambdaExpr>(code))
            seen.insert(lambda->getCallOperator()->param_begin(), lambda->getCallOperator()->param_end());
          const auto *name = dyn_cast<clang::DeclRefExpr>(code);
          const auto *variable = name ? dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
          const auto makesItPrivate = [&](const Directive &directive) {
            return directive.isActive && (directive.privates.contains(variable->getNameAsString()) ||
                                          countersOf(statement, directive).contains(variable->getNameAsString()) ||
                                          isPrivateByDefault(variable, directive, directives));
          };
          if (variable && name->getType()->isScalarType() && seen.insert(variable).second &&
              directiveOn(statement, directives, makesItPrivate) && mayAssign(statement, variable))
            found.push_back(name);
          return false;
        });
  return found;
}

bool isPrivateThroughout(const clang::ValueDecl *variable, const Marked &marked) {
  bool isPrivate = false;
  const std::function<bool(const clang::Stmt *)> usesTheOriginal = [&](const clang::Stmt *code) {
    if (!code)
      return false;
    if (!llvm::isa<clang::Expr>(code) && directiveOn(code, *marked.directives, [&](const Directive &directive) {
          return directive.isActive && directive.privates.contains(variable->getNameAsString());
        })) {
      isPrivate = true;
      return false;
    }
    const auto *name = dyn_cast<clang::DeclRefExpr>(code);
    return (name && declaresSameEntity(name->getDecl(), variable)) || llvm::any_of(code->children(), usesTheOriginal);
  };
  return llvm::any_of(*marked.directives, [](const Directive &directive) { return directive.isActive; }) &&
         llvm::none_of(marked.written(), usesTheOriginal) && isPrivate;
}

bool isUnlistedInOpenMp(const clang::ValueDecl *variable, const Marked &marked) {
  const clang::SourceManager &sources = variable->getASTContext().getSourceManager();
  const std::string name = variable->getNameAsString();
  const auto leavesItOut = [&](const Directive &directive) {
    return directive.isActive && llvm::is_contained(directive.words, "none") &&
           !llvm::is_contained(directive.words, name) && !directive.names.contains(name) &&
           sources.isBeforeInTranslationUnit(variable->getLocation(), directive.begin);
  };
  return llvm::any_of(marked.ancestors, [&](const clang::Stmt *around) {
    return directiveOn(around, *marked.directives, leavesItOut) != nullptr;
  });
}

} // namespace systole
