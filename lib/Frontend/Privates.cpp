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

} // namespace

std::vector<const clang::DeclRefExpr *> privatesOf(const clang::Stmt *statement,
                                                   const std::vector<Directive> &directives) {
  std::set<std::string> names;
  for (const Directive &directive : directives)
    if (directive.next == statement->getBeginLoc() && directive.isParallel() && directive.words[0] == "omp") {
      names.merge(countersOf(statement, directive));
      names.insert(directive.privates.begin(), directive.privates.end());
    }
  std::vector<const clang::DeclRefExpr *> found;
  std::set<const clang::Decl *> own;
  anyIn(names.empty() ? nullptr : statement, [&](const clang::Stmt *code) {
    llvm::for_each(variablesOf(code), [&](const clang::VarDecl *variable) { own.insert(variable); });
    const auto *name = dyn_cast<clang::DeclRefExpr>(code);
    if (name && llvm::isa<clang::VarDecl>(name->getDecl()) && name->getType()->isScalarType() &&
        !own.contains(name->getDecl()) && names.erase(name->getDecl()->getNameAsString()) > 0 &&
        mayAssign(statement, name->getDecl()))
      found.push_back(name);
    return false;
  });
  return found;
}

bool isUnlistedInOpenMp(const clang::ValueDecl *variable, const Marked &marked) {
  const clang::SourceManager &sources = variable->getASTContext().getSourceManager();
  const std::string name = variable->getNameAsString();
  return llvm::any_of(*marked.directives, [&](const Directive &directive) {
    return directive.isParallel() && llvm::is_contained(directive.words, "none") &&
           !llvm::is_contained(directive.words, name) && !directive.names.contains(name) &&
           sources.isBeforeInTranslationUnit(variable->getLocation(), directive.begin) &&
           llvm::any_of(marked.ancestors,
                        [&](const clang::Stmt *around) { return around->getBeginLoc() == directive.next; });
  });
}

} // namespace systole
