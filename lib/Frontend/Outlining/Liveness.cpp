#include "Liveness.h"

#include "Pragmas/Privates.h"
#include "Syntax.h"
#include "Uses.h"

namespace systole {
namespace {

using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

bool holdsBreak(const Stmt *code) { return anyIn(code, llvm::IsaPred<clang::BreakStmt, clang::ContinueStmt>); }

/// Whether a switch around the code can jump into it.
bool holdsCase(const Stmt *code) {
  return code && !isa<clang::SwitchStmt>(code) &&
         (isa<clang::SwitchCase>(code) || llvm::any_of(code->children(), holdsCase));
}

/// Follows the value that a region leaves in a variable that is reached by its name alone.
class Liveness {
public:
  Liveness(const clang::VarDecl *variable, const Marked &marked)
      : variable_(variable), marked_(marked), sources_(variable->getASTContext().getSourceManager()),
        uses_(usesOf(variable)) {
    for (const Path &mention : uses_.mentions) {
      reads_.insert(mention[0]);
      // A size in a type is no child of the statement that evaluates it.
      for (const auto [child, parent] : llvm::zip(mention, llvm::drop_begin(mention)))
        if (!llvm::is_contained(parent->children(), child))
          reads_.insert(parent);
    }
  }

  bool isDeclaredInRegion() const {
    return !uses_.declaration.empty() && llvm::is_contained(marked_.written(), uses_.declaration[0]);
  }

  bool isNamedOutside() const {
    const auto isOutside = [&](const Path &mention) {
      return std::ranges::find_first_of(mention, marked_.written()) == mention.end();
    };
    return isInAClause() || llvm::any_of(uses_.mentions, isOutside) || llvm::any_of(uses_.unevaluated, isOutside);
  }

  bool isRead() const {
    if (variable_->getParentFunctionOrMethod() != marked_.function || isInAClause() || isSharedByThreads() ||
        anyIn(marked_.function->getBody(), llvm::IsaPred<clang::LabelStmt, clang::CXXTryStmt>))
      return true;
    // Once a break or continue may have been taken, an assignment further on may be missed.
    bool certain = true;
    const Stmt *inner = marked_.written().back();
    for (const Stmt *ancestor : llvm::reverse(marked_.ancestors)) {
      const bool repeats = isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt, clang::CXXForRangeStmt>(ancestor);
      const bool isBlock = isa<clang::CompoundStmt>(ancestor);
      bool later = false;
      for (const Stmt *child : ancestor->children()) {
        const Use use = repeats || (isBlock && later) ? firstUse(child) : Use::None;
        if (use == Use::Read)
          return true;
        if (use == Use::Overwritten && isBlock && certain)
          return false;
        certain &= !later || !holdsBreak(child);
        later |= child == inner;
      }
      inner = ancestor;
    }
    return false;
  }

private:
  enum class Use : std::uint8_t { None, Read, Overwritten };

  /// Clang does not parse OpenMP and OpenACC here, so their clauses are only words.
  bool isInAClause() const {
    const auto isWithin = [&](const Directive &directive, clang::SourceLocation begin, const Stmt *last) {
      return sources_.isPointWithin(directive.begin, sources_.getExpansionLoc(begin),
                                    sources_.getExpansionRange(last->getEndLoc()).getEnd());
    };
    return llvm::any_of(*marked_.directives, [&](const Directive &directive) {
      const clang::SourceLocation first = marked_.written().front()->getBeginLoc();
      return directive.names.contains(variable_->getNameAsString()) && directive.next != first &&
             isWithin(directive, variable_->getLocation(), marked_.function->getBody()) &&
             !isWithin(directive, first, marked_.written().back());
    });
  }

  bool isConstruct(const Stmt *code) const {
    return directiveOn(code, *marked_.directives, std::mem_fn(&Directive::isParallel)) != nullptr;
  }

  /// Another thread, or a deferred task, may read it at a place that comes before the region.
  bool isSharedByThreads() const {
    return llvm::any_of(marked_.ancestors, [&](const Stmt *ancestor) {
      return isConstruct(ancestor) && !llvm::is_contained(uses_.declaration, ancestor);
    });
  }

  /// What running `code` does first with the variable's present value.
  Use firstUse(const Stmt *code) const {
    if (!code)
      return Use::None;
    const Use use = firstUseInOrder(code);
    // What a construct overwrites may be a private copy.
    return use == Use::Overwritten && isConstruct(code) ? Use::None : use;
  }

  Use firstUseInOrder(const Stmt *code) const {
    if (reads_.contains(code))
      return Use::Read;
    if (!uses_.declaration.empty() && code == uses_.declaration[0])
      return Use::Overwritten;
    const auto *binary = dyn_cast<clang::BinaryOperator>(code);
    if (binary && binary->getOpcode() == clang::BO_Assign && isName(binary->getLHS()))
      return firstUse(binary->getRHS()) == Use::Read ? Use::Read : Use::Overwritten;
    if (const auto *loop = dyn_cast<clang::ForStmt>(code);
        loop && firstUse(loop->getInit()) == Use::Overwritten && !holdsCase(loop))
      return Use::Overwritten;

    const bool inOrder =
        isa<clang::CompoundStmt>(code) || (binary && (binary->isCommaOp() || binary->isAssignmentOp()));
    bool mayLeave = false;
    for (const Stmt *child : code->children()) {
      const Use use = firstUse(child);
      if (use == Use::Read)
        return use;
      if (use == Use::Overwritten && inOrder && !holdsCase(code))
        return mayLeave ? Use::None : use;
      mayLeave |= inOrder && holdsBreak(child);
    }
    return Use::None;
  }

  bool isName(const clang::Expr *e) const {
    const auto *name = dyn_cast<clang::DeclRefExpr>(e->IgnoreParens());
    return name && name->getDecl() == variable_;
  }

  const clang::VarDecl *variable_;
  const Marked &marked_;
  const clang::SourceManager &sources_;
  const Uses &uses_;
  std::set<const Stmt *> reads_;
};

} // namespace

bool isLiveAfter(const clang::ValueDecl *variable, const Marked &marked) {
  const auto *local = dyn_cast<clang::VarDecl>(variable);
  if (!local)
    return true;
  const Liveness liveness(local, marked);
  if (liveness.isDeclaredInRegion())
    return liveness.isNamedOutside();
  return !isPrivateThroughout(local, marked) && (mayBeReachedUnnamed(local, marked.written()) || liveness.isRead());
}

bool areElementsLiveAfter(const clang::ValueDecl *vector, const Marked &marked) {
  const auto *local = dyn_cast<clang::VarDecl>(vector);
  return !local || (!isPrivateThroughout(local, marked) &&
                    (mayReachElementsUnnamed(local, marked.written()) || Liveness(local, marked).isRead()));
}

} // namespace systole
