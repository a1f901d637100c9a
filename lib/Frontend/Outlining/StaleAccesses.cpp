#include "StaleAccesses.h"

#include "Pragmas/DataPragmas.h"

namespace systole {
namespace {

using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

/// The variables and members that lead to an array, from the last to the first.
using MemberPath = std::vector<const clang::Decl *>;

/// Whose elements a pointer, an array or a container stands for.
MemberPath pathOf(const clang::Expr *e) {
  e = e->IgnoreParenCasts();
  if (const auto *name = dyn_cast<clang::DeclRefExpr>(e))
    return {name->getDecl()->getCanonicalDecl()};
  if (const auto *member = dyn_cast<clang::MemberExpr>(e)) {
    MemberPath path = pathOf(member->getBase());
    path.insert(path.begin(), member->getMemberDecl());
    return path;
  }
  if (const auto *sum = dyn_cast<clang::BinaryOperator>(e); sum && sum->isAdditiveOp())
    return pathOf(sum->getLHS()->getType()->isPointerType() ? sum->getLHS() : sum->getRHS());
  if (const auto *row = dyn_cast<clang::ArraySubscriptExpr>(e); row && row->getType()->isArrayType())
    return pathOf(row->getBase());
  if (const auto *call = dyn_cast<clang::CXXMemberCallExpr>(e);
      call && call->getMethodDecl() && call->getMethodDecl()->getNameAsString() == "data")
    return pathOf(call->getImplicitObjectArgument());
  return {};
}

/// Whose element, or member of an element, this is.
MemberPath ownerOf(const clang::Expr *e) {
  e = e->IgnoreParenImpCasts();
  if (const auto *element = dyn_cast<clang::ArraySubscriptExpr>(e))
    return pathOf(element->getBase());
  if (const auto *unary = dyn_cast<clang::UnaryOperator>(e); unary && unary->getOpcode() == clang::UO_Deref)
    return pathOf(unary->getSubExpr());
  if (const auto *member = dyn_cast<clang::MemberExpr>(e))
    return member->isArrow() ? pathOf(member->getBase()) : ownerOf(member->getBase());
  const auto *call = dyn_cast<clang::CXXOperatorCallExpr>(e);
  return call && call->getOperator() == clang::OO_Subscript ? pathOf(call->getArg(0)) : MemberPath();
}

/// Reads a data scope from top to bottom. A read is in order after an update of the host, and a write before an update
/// of the device, unless a region comes between.
class AccessChecker {
public:
  AccessChecker(const ParsedSection &section, const Marked &instance, const std::vector<Mark> &marks)
      : array_(pathOf(section.array)) {
    for (const Mark &mark : marks)
      for (const Marked &marked : mark.instances)
        for (const Stmt *statement : marked.statements)
          if (marked.function == instance.function)
            marked_[statement] = {&mark, &marked};
    if (!array_.empty())
      visit(llvm::cast<clang::IfStmt>(instance.statements.front())->getElse());
    lostWrite = lostWrite ? lostWrite : unsent_;
  }

  const clang::Expr *staleRead = nullptr, *lostWrite = nullptr;

private:
  void visit(const Stmt *code) {
    if (!code || isa<clang::UnaryExprOrTypeTraitExpr, clang::LambdaExpr>(code))
      return;
    if (const auto found = marked_.find(code); found != marked_.end() && found->second.first->directive->isRegion()) {
      isFetched_ = false;
      lostWrite = lostWrite ? lostWrite : unsent_;
      return;
    } else if (found != marked_.end()) {
      for (const ParsedSection &updated : sectionsOf(*found->second.first, *found->second.second)) {
        isFetched_ |= updated.section->use == "host" && pathOf(updated.array) == array_;
        unsent_ = updated.section->use == "device" && pathOf(updated.array) == array_ ? nullptr : unsent_;
      }
    }
    for (const Stmt *child : code->children())
      visit(child);
    if (const auto *cast = dyn_cast<clang::ImplicitCastExpr>(code);
        cast && cast->getCastKind() == clang::CK_LValueToRValue)
      note(cast->getSubExpr(), ownerOf(cast->getSubExpr()), true, false);
    else if (const auto *binary = dyn_cast<clang::BinaryOperator>(code); binary && binary->isAssignmentOp())
      note(binary->getLHS(), ownerOf(binary->getLHS()), binary->isCompoundAssignmentOp(), true);
    else if (const auto *unary = dyn_cast<clang::UnaryOperator>(code); unary && unary->isIncrementDecrementOp())
      note(unary->getSubExpr(), ownerOf(unary->getSubExpr()), true, true);
    else if (const auto *loop = dyn_cast<clang::CXXForRangeStmt>(code))
      note(loop->getRangeInit(), pathOf(loop->getRangeInit()), true, false);
    else if (const auto *call = dyn_cast<clang::CallExpr>(code); call && call->getBuiltinCallee() != 0)
      for (const clang::Expr *argument : call->arguments())
        if (const clang::QualType type = argument->getType(); type->isVoidPointerType()) // as in memcpy and fwrite
          note(argument, pathOf(argument), type->getPointeeType().isConstQualified(),
               !type->getPointeeType().isConstQualified());
  }

  void note(const clang::Expr *where, const MemberPath &owner, bool reads, bool writes) {
    if (owner != array_)
      return;
    if (reads && !isFetched_ && !unsent_ && !staleRead)
      staleRead = where;
    if (writes && !unsent_)
      unsent_ = where;
  }

  const MemberPath array_;
  std::map<const Stmt *, std::pair<const Mark *, const Marked *>> marked_;
  bool isFetched_ = false;
  const clang::Expr *unsent_ = nullptr;
};

} // namespace

void warnOfHostAccesses(const Mark &scope, const std::vector<Mark> &marks, clang::ASTContext &context) {
  if (scope.instances.empty())
    return;
  clang::DiagnosticsEngine &diagnostics = context.getDiagnostics();
  for (const ParsedSection &parsed : sectionsOf(scope, scope.instances.front())) {
    const AccessChecker found(parsed, scope.instances.front(), marks);
    const auto warn = [&](const clang::Expr *where, std::string_view harm, std::string_view remedy) {
      diagnostics.Report(where->getBeginLoc(), diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Warning, "%0"))
          << fmt::format("'{}' is resident on the GPU, so {}", parsed.section->array, harm);
      diagnostics.Report(parsed.array->getBeginLoc(), diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Note, "%0"))
          << fmt::format("it is made resident here; {}", remedy);
    };
    const clang::QualType element = elementOf(parsed.array->getType(), context);
    if (found.staleRead && parsed.section->use != "in" && !element.isConstQualified())
      warn(found.staleRead, "the host may read an old value here", "put #pragma systole update host before the read");
    if (found.lostWrite)
      warn(found.lostWrite, "regions will not see what the host writes here",
           "put #pragma systole update device after the write");
  }
}

} // namespace systole
