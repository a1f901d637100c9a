#include "LazyScalars.h"

#include "Lookup.h"
#include "Pragmas/DataPragmas.h"
#include "Syntax.h"
#include "Uses.h"

namespace systole {
namespace {

using clang::SourceLocation;
using clang::Stmt;
using clang::VarDecl;
using llvm::dyn_cast;
using llvm::isa;

bool isPartOfAnAddress(const Stmt *code) {
  const auto *e = dyn_cast<clang::Expr>(code);
  const auto *call = dyn_cast<clang::CXXOperatorCallExpr>(code);
  return isa<clang::ArraySubscriptExpr>(code) || (call && call->getOperator() == clang::OO_Subscript) ||
         (e && !e->getType().isNull() && e->getType()->isPointerType());
}

bool isDecltypeAuto(clang::QualType type) {
  const clang::AutoType *deduced = type->getContainedAutoType();
  return deduced && deduced->isDecltypeAuto();
}

class ScalarFinder {
public:
  ScalarFinder(const Mark &mark, const Split &split)
      : mark_(mark), split_(split), function_(split.runs.front().translated.marked.function),
        context_(function_->getASTContext()), sources_(context_.getSourceManager()) {}

  std::vector<LazyScalar> find() const {
    llvm::MapVector<const VarDecl *, LazyScalar> passed;
    for (const Run &run : split_.runs)
      for (const Expr argument : run.translated.launcher.arguments) {
        llvm::StringRef name = argument->text;
        const bool byAddress = name.consume_front("&");
        const auto *variable = llvm::dyn_cast_or_null<VarDecl>(lookUp(run.translated.marked, name));
        if (!variable || variable->getParentFunctionOrMethod() != function_ || variable->isInitCapture())
          continue;
        LazyScalar &scalar = passed.insert({variable, {name.str()}}).first->second;
        (byAddress ? scalar.runsByAddress : scalar.runsByValue).insert(run.begin);
        if (llvm::is_contained(run.translated.marked.hoisted, variable))
          scalar.hoistedBefore = run.begin;
      }
    std::vector<LazyScalar> found;
    for (auto &[variable, scalar] : passed)
      if (!scalar.runsByAddress.empty() && isPlain(variable) && !isInAClause(scalar.name) && follow(variable, scalar))
        found.push_back(scalar);
    return found;
  }

private:
  static bool isPlain(const VarDecl *variable) {
    return variable->hasLocalStorage() && variable->getType()->isBuiltinType() && !variable->hasAttrs() &&
           !variable->getType().isVolatileQualified() && variable->getStorageClass() != clang::SC_Register;
  }

  /// OpenMP reads such a variable, or gives its name to a copy, where the host file cannot tell the runtime.
  bool isInAClause(const std::string &name) const {
    return llvm::any_of(*split_.runs.front().translated.marked.directives, [&](const Directive &directive) {
      return directive.isActive && isOnHost(directive.begin) &&
             (directive.names.contains(name) || directive.privates.contains(name));
    });
  }

  /// Finds the variable's uses and its end. False if the runtime cannot be told of them all.
  bool follow(const VarDecl *variable, LazyScalar &scalar) const {
    const Uses &uses = usesOf(variable);
    if (isInMark(variable->getLocation()) && scalar.hoistedBefore.isInvalid()) {
      if (!mayGuard(uses.declaration))
        return false;
      scalar.declarationEnd = endOf(uses.declaration[0], context_);
    }
    for (const Path &mention : uses.mentions) {
      if (mayLeak(mention))
        return false;
      if (!isOnHost(mention[0]->getBeginLoc()))
        continue;
      const std::optional<LazyScalar::Use> use = useOf(variable, mention);
      if (!use || llvm::is_contained(mention, uses.declaration.empty() ? nullptr : uses.declaration[0]))
        return false;
      if (!llvm::is_contained(scalar.uses, *use))
        scalar.uses.push_back(*use);
    }
    return scalar.hoistedBefore.isInvalid() || !mayBeJumpedOver(uses.declaration);
  }

  /// A guard is a statement after the declaration.
  bool mayGuard(const Path &declaration) const {
    return !mayBeJumpedOver(declaration) && declaration[0]->getEndLoc().isFileID() &&
           ownTextOf(declaration[0], context_).isValid() && isOnHost(declaration[0]->getBeginLoc());
  }

  /// A declaration after a label is not looked into.
  bool mayBeJumpedOver(const Path &declaration) const {
    const auto *block = declaration.size() > 1 ? dyn_cast<clang::CompoundStmt>(declaration[1]) : nullptr;
    return !block || jumpOver(declaration[0], block, function_);
  }

  std::optional<LazyScalar::Use> useOf(const VarDecl *variable, const Path &mention) const {
    if (llvm::any_of(mention, [&](const Stmt *code) { return isUpdate(code) || deducesFromSpelling(code); }))
      return std::nullopt;
    for (const Stmt *code : llvm::drop_begin(mention)) {
      const clang::CharSourceRange text = ownTextOf(code, context_);
      if (text.isInvalid())
        continue;
      LazyScalar::Use use = {text.getBegin(), text.getEnd()};
      use.isInAddress = llvm::any_of(mention, isPartOfAnAddress);
      const auto *e = dyn_cast<clang::Expr>(code);
      if (e && !mayFollowComma(e))
        continue;
      use.isStatement = !e;
      use.onlyOverwrites = e && onlyOverwrites(e, variable);
      if (e)
        return use;
      // A macro such as LOG(change), which no region is part of.
      use.end = endOf(code, context_);
      const bool isMacro = code->getBeginLoc().isMacroID() &&
                           sources_.getExpansionLoc(code->getBeginLoc()) == sources_.getExpansionLoc(code->getEndLoc());
      return isMacro && !isa<clang::DeclStmt, clang::SwitchCase>(code) ? std::optional(use) : std::nullopt;
    }
    return std::nullopt;
  }

  /// Whether `(f(), e)` means what `e` does.
  bool mayFollowComma(const clang::Expr *e) const {
    return (e->isPRValue() || context_.getLangOpts().CPlusPlus) &&
           isa<clang::DeclRefExpr, clang::BinaryOperator, clang::UnaryOperator, clang::ParenExpr, clang::CallExpr,
               clang::ConditionalOperator, clang::ExplicitCastExpr>(e->IgnoreImplicit());
  }

  /// There, the comma would turn a value into a reference.
  bool deducesFromSpelling(const Stmt *code) const {
    if (const auto *declarations = dyn_cast<clang::DeclStmt>(code))
      return llvm::any_of(declarations->decls(), [](const clang::Decl *declaration) {
        return isa<VarDecl>(declaration) && isDecltypeAuto(llvm::cast<VarDecl>(declaration)->getType());
      });
    return isa<clang::ReturnStmt>(code) && isDecltypeAuto(function_->getDeclaredReturnType());
  }

  /// With nothing before the assignment that could read the variable, or leave the statement.
  bool onlyOverwrites(const clang::Expr *e, const VarDecl *variable) const {
    const auto isVariable = [&](const Stmt *code) {
      const auto *name = dyn_cast<clang::DeclRefExpr>(code);
      return name && name->getDecl() == variable;
    };
    const auto *assignment = dyn_cast<clang::BinaryOperator>(e);
    return assignment && assignment->getOpcode() == clang::BO_Assign && isVariable(assignment->getLHS()) &&
           !anyIn(assignment->getRHS(), isVariable) && !assignment->getRHS()->HasSideEffects(context_);
  }

  bool isBetween(SourceLocation location, SourceLocation begin, SourceLocation end) const {
    location = sources_.getExpansionLoc(location);
    return location != end && sources_.isPointWithin(location, begin, end);
  }
  bool isInMark(SourceLocation location) const { return isBetween(location, mark_.begin, mark_.end); }
  bool isOnHost(SourceLocation location) const {
    return isInMark(location) &&
           llvm::none_of(split_.runs, [&](const Run &run) { return isBetween(location, run.begin, run.end); });
  }

  const Mark &mark_;
  const Split &split_;
  const clang::FunctionDecl *function_;
  clang::ASTContext &context_;
  const clang::SourceManager &sources_;
};

} // namespace

std::vector<LazyScalar> findLazyScalars(const Mark &mark, const std::vector<Split> &splits) {
  if (splits.empty() || llvm::any_of(splits, [](const Split &split) { return split.isWhole || split.runs.empty(); }))
    return {};
  std::vector<LazyScalar> agreed = ScalarFinder(mark, splits.front()).find();
  for (const Split &split : llvm::drop_begin(splits)) {
    const std::vector<LazyScalar> others = ScalarFinder(mark, split).find();
    std::erase_if(agreed, [&](const LazyScalar &scalar) { return !llvm::is_contained(others, scalar); });
  }
  return agreed;
}

} // namespace systole
