#include "Escapes.h"

#include "Nests.h"
#include "Syntax.h"
#include "Uses.h"

namespace systole {
namespace {

using clang::Stmt;
using clang::VarDecl;
using llvm::dyn_cast;
using llvm::isa;

constexpr int kDeepestEscape = 4;

const VarDecl *variableIn(const clang::Expr *e) {
  const auto *name = dyn_cast<clang::DeclRefExpr>(e->IgnoreParenCasts());
  return name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
}

bool isCalled(const clang::FunctionDecl *function, std::initializer_list<llvm::StringRef> names) {
  return function && function->getIdentifier() && llvm::is_contained(names, function->getName()) &&
         (function->isExternC() || function->isInStdNamespace());
}

bool holdsNumbers(clang::QualType type, const clang::ASTContext &context) {
  const auto *container = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  if (isStandard(type, "vector"))
    return holdsNumbers(container->getTemplateArgs()[0].getAsType(), context) &&
           !isStandard(container->getTemplateArgs()[0].getAsType(), "vector") &&
           isStandard(container->getTemplateArgs()[1].getAsType(), "allocator");
  return context.getBaseElementType(type)->isArithmeticType();
}

/// Whether whatever `e` makes of its operand can still be followed.
bool staysInSight(const clang::Expr *e, const clang::Expr *operand, bool isPointer) {
  if (const auto *cast = dyn_cast<clang::CastExpr>(e))
    return !llvm::is_contained({clang::CK_PointerToIntegral, clang::CK_LValueBitCast, clang::CK_LValueToRValueBitCast},
                               cast->getCastKind());
  if (const auto *unary = dyn_cast<clang::UnaryOperator>(e))
    return unary->getOpcode() != clang::UO_AddrOf || !isPointer || !operand->getType()->isPointerType();
  return isa<clang::ParenExpr, clang::BinaryOperator, clang::ArraySubscriptExpr, clang::ConditionalOperator,
             clang::MemberExpr, clang::ExprWithCleanups, clang::UnaryExprOrTypeTraitExpr>(e);
}

class EscapeFinder {
public:
  explicit EscapeFinder(const Marked &marked) : marked_(marked), context_(marked.function->getASTContext()) {}

  /// A callee's parameter need only keep its argument to itself.
  bool isKept(const VarDecl *variable, int depth = 0) {
    if (!variables.insert(variable).second)
      return true;
    const clang::QualType type = variable->getType().getNonReferenceType();
    const bool isBorrowed = depth > 0 && isa<clang::ParmVarDecl>(variable);
    if (!variable->hasLocalStorage() || variable->hasAttrs() || variable->isInitCapture() ||
        !holdsNumbers(type->isPointerType() ? type->getPointeeType() : type, context_) ||
        (!isBorrowed && (isa<clang::ParmVarDecl>(variable) || variable->getType()->isReferenceType() ||
                         (variable->hasInit() && !isFresh(variable->getInit(), depth)))))
      return false;
    return llvm::all_of(usesOf(variable).mentions, [&](const Path &mention) {
      return comesLater(variable, mention) || keeps(mention, type->isPointerType(), depth);
    });
  }

  std::set<const clang::ValueDecl *> variables;

private:
  /// Whether it is memory that only kept variables lead to.
  bool isFresh(const clang::Expr *e, int depth) {
    const bool isPointer = e->getType()->isPointerType(); // It may be made from a row, a member or a number.
    e = e->IgnoreImplicit()->IgnoreParenCasts();
    if (const auto *made = dyn_cast<clang::CXXConstructExpr>(e))
      return llvm::none_of(made->arguments(), [](const clang::Expr *from) {
        return from->isXValue() && from->getType()->isRecordType() && !isStandard(from->getType(), "allocator");
      });
    if (const auto *made = dyn_cast<clang::CXXNewExpr>(e))
      return made->getNumPlacementArgs() == 0 && made->getOperatorNew()->isReplaceableGlobalAllocationFunction();
    if (const auto *call = dyn_cast<clang::CallExpr>(e); call && e->getType()->isPointerType())
      return isCalled(call->getDirectCallee(), {"malloc", "calloc", "aligned_alloc"});
    if (const VarDecl *other = variableIn(e); other && !other->getType()->isArithmeticType())
      return isKept(other, depth);
    if (isPointer)
      return e->isNullPointerConstant(context_, clang::Expr::NPC_ValueDependentIsNotNull) != clang::Expr::NPCK_NotNull;
    return !e->getType()->isPointerType() && !e->getType()->isRecordType();
  }

  bool comesLater(const VarDecl *variable, const Path &mention) const {
    const clang::SourceManager &sources = context_.getSourceManager();
    return variable->getParentFunctionOrMethod() == marked_.function && llvm::none_of(marked_.ancestors, isLoop) &&
           !anyIn(marked_.function->getBody(), llvm::IsaPred<clang::LabelStmt>) &&
           sources.isBeforeInTranslationUnit(sources.getExpansionRange(marked_.written().back()->getEndLoc()).getEnd(),
                                             sources.getExpansionLoc(mention[0]->getBeginLoc()));
  }

  /// Follows the value from a mention outwards, until it has become a number, or leads into something else.
  bool keeps(const Path &mention, bool isPointer, int depth) {
    if (llvm::any_of(mention, llvm::IsaPred<clang::LambdaExpr, clang::CapturedStmt>))
      return false;
    for (const auto [child, parent] : llvm::zip(mention, llvm::drop_begin(mention))) {
      const auto *e = dyn_cast<clang::Expr>(parent);
      const auto *assignment = dyn_cast<clang::BinaryOperator>(parent);
      const auto *operand = llvm::cast<clang::Expr>(child);
      if (const auto *declarations = dyn_cast<clang::DeclStmt>(parent))
        return llvm::all_of(variablesOf(declarations),
                            [&](const VarDecl *other) { return other->getInit() != operand || isKept(other, depth); });
      if (const auto *loop = dyn_cast<clang::CXXForRangeStmt>(parent); loop && loop->getRangeInit() == operand)
        return keepsElements(loop->getLoopVariable(), depth);
      if (!e)
        return isDiscarded(operand, mention);
      if (assignment && assignment->getOpcode() == clang::BO_Assign && e->getType()->isPointerType()) {
        const VarDecl *target = variableIn(assignment->getLHS());
        if (!target ||
            !(operand == assignment->getLHS() ? isFresh(assignment->getRHS(), depth) : isKept(target, depth)))
          return false;
      } else if (const auto *call = dyn_cast<clang::CallExpr>(parent)) {
        if (!isHandedOn(call))
          return isKeptBy(call, operand, depth);
      } else if (const auto *made = dyn_cast<clang::CXXConstructExpr>(parent)) {
        return made->getConstructor()->isCopyConstructor();
      } else if (!staysInSight(e, operand, isPointer)) {
        return false;
      }
      if (e->isPRValue() && (e->getType()->isArithmeticType() || e->getType()->isVoidType()))
        return true;
    }
    return false;
  }

  bool keepsElements(const VarDecl *element, int depth) {
    variables.insert(element);
    return element->getType().getNonReferenceType()->isArithmeticType() &&
           llvm::all_of(usesOf(element).mentions, [&](const Path &mention) { return keeps(mention, false, depth); });
  }

  /// The last statement of `({ ... })` is not.
  static bool isDiscarded(const Stmt *value, const Path &mention) {
    return isa<clang::CompoundStmt, clang::IfStmt, clang::ForStmt, clang::CXXForRangeStmt, clang::WhileStmt,
               clang::DoStmt, clang::SwitchCase, clang::LabelStmt>(llvm::find(mention, value)[1]) &&
           llvm::none_of(mention, llvm::IsaPred<clang::StmtExpr>);
  }

  /// Whether all that it does with its operand shows in its result.
  static bool isHandedOn(const clang::CallExpr *call) {
    const auto *method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(call->getDirectCallee());
    return (method && method->getParent()->isInStdNamespace() && method->getParent()->getName() == "vector" &&
            (method->isCopyAssignmentOperator() ||
             llvm::is_contained({"operator[]", "at", "data", "size", "empty", "front", "back"},
                                method->getNameAsString()))) ||
           isCalled(call->getDirectCallee(), {"memset", "memcpy", "min", "max"});
  }

  bool isKeptBy(const clang::CallExpr *call, const clang::Expr *argument, int depth) {
    const clang::FunctionDecl *callee = call->getDirectCallee();
    const auto isKeptToo = [&](const clang::Expr *side) { return variableIn(side) && isKept(variableIn(side), depth); };
    if (isCalled(callee, {"swap"}) && call->getNumArgs() == 2)
      return llvm::all_of(call->arguments(), isKeptToo);
    if (const auto *member = dyn_cast<clang::CXXMemberCallExpr>(call);
        member && isStandard(member->getObjectType(), "vector") && callee && callee->getNameAsString() == "swap")
      return isKeptToo(member->getImplicitObjectArgument()) && isKeptToo(call->getArg(0));
    if (isCalled(callee, {"free", "fread", "fwrite"}))
      return true;
    const clang::FunctionDecl *definition = callee && !isa<clang::CXXMethodDecl>(callee) ? bodyOf(callee) : nullptr;
    const auto position = static_cast<unsigned>(llvm::find(call->arguments(), argument) - call->arg_begin());
    return definition && depth < kDeepestEscape && position < definition->getNumParams() &&
           isKept(definition->getParamDecl(position), depth + 1);
  }

  const Marked &marked_;
  clang::ASTContext &context_;
};

} // namespace

std::optional<std::set<const clang::ValueDecl *>> onlyWaysTo(const std::set<const VarDecl *> &variables,
                                                             const Marked &marked) {
  EscapeFinder finder(marked);
  if (llvm::all_of(variables, [&](const VarDecl *variable) { return finder.isKept(variable); }))
    return finder.variables;
  return std::nullopt;
}

} // namespace systole
