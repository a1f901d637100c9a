#include "Uses.h"

#include "Syntax.h"

#include <clang/Basic/Builtins.h>

namespace systole {
namespace {

using clang::Stmt;
using clang::VarDecl;
using llvm::dyn_cast;
using llvm::isa;

/// Finds the mentions of a variable or, for null, of `this`. Unlike a walk over children, it sees the sizes in types.
class MentionFinder : public clang::DynamicRecursiveASTVisitor {
public:
  explicit MentionFinder(const VarDecl *variable) : variable_(variable) {}

  MentionFinder &search(const Stmt *code) {
    TraverseStmt(const_cast<Stmt *>(code));
    return *this;
  }
  MentionFinder &search(const clang::FunctionDecl *function) {
    if (const auto *constructor = dyn_cast<clang::CXXConstructorDecl>(function))
      for (const clang::CXXCtorInitializer *initializer : constructor->inits())
        search(initializer->getInit());
    return search(function->getBody());
  }

  bool dataTraverseStmtPre(Stmt *code) override {
    open_.push_back(code);
    const auto *name = dyn_cast<clang::DeclRefExpr>(code);
    const auto *declarations = dyn_cast<clang::DeclStmt>(code);
    const auto *binding = name ? dyn_cast<clang::BindingDecl>(name->getDecl()) : nullptr;
    if (variable_ ? name && (binding ? binding->getDecomposedDecl() : name->getDecl()) == variable_
                  : isa<clang::CXXThisExpr>(code))
      (name && name->isNonOdrUse() == clang::NOUR_Unevaluated ? uses.unevaluated : uses.mentions)
          .emplace_back(open_.rbegin(), open_.rend());
    if (declarations && llvm::is_contained(declarations->decls(), variable_))
      uses.declaration.assign(open_.rbegin(), open_.rend());
    return true;
  }
  bool dataTraverseStmtPost(Stmt *) override {
    open_.pop_back();
    return true;
  }

  Uses uses;

private:
  const VarDecl *variable_;
  std::vector<const Stmt *> open_;
};

bool isCast(const Stmt *code, clang::CastKind kind) {
  const auto *cast = dyn_cast<clang::CastExpr>(code);
  return cast && cast->getCastKind() == kind;
}

/// What a value has to do with the variable.
enum class Role : std::uint8_t { Object, Address };

/// The role of `parent`, if it only stands for its operand, a part of that, or the address of one.
std::optional<Role> roleOf(const Stmt *parent, const Stmt *operand, Role role) {
  const auto *unary = dyn_cast<clang::UnaryOperator>(parent);
  const auto *member = dyn_cast<clang::MemberExpr>(parent);
  const auto *element = dyn_cast<clang::ArraySubscriptExpr>(parent);
  if (isa<clang::ParenExpr>(parent) || isCast(parent, clang::CK_NoOp) ||
      isCast(parent, clang::CK_UncheckedDerivedToBase))
    return role;
  if (member && isa<clang::FieldDecl>(member->getMemberDecl()))
    return Role::Object;
  if (role == Role::Address)
    return (unary && unary->getOpcode() == clang::UO_Deref) || (element && element->getBase() == operand)
               ? std::optional(Role::Object)
               : std::nullopt;
  return (unary && unary->getOpcode() == clang::UO_AddrOf) || isCast(parent, clang::CK_ArrayToPointerDecay)
             ? std::optional(Role::Address)
             : std::nullopt;
}

/// std::min or std::max, which gives a reference to one of its arguments.
bool isChoice(const Stmt *code) {
  const auto *call = dyn_cast<clang::CallExpr>(code);
  const clang::FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  return callee && callee->isInStdNamespace() && call->getNumArgs() == 2 && call->getType()->isArithmeticType() &&
         llvm::is_contained({"min", "max"}, callee->getNameAsString());
}

/// Whether `parent` does no more with an lvalue operand than use it and, if it is an lvalue itself, stand for it.
bool keepsNoAddress(const Stmt *parent) {
  if (const auto *unary = dyn_cast<clang::UnaryOperator>(parent))
    return unary->isIncrementDecrementOp();
  return isCast(parent, clang::CK_LValueToRValue) || isCast(parent, clang::CK_ToVoid) || isChoice(parent) ||
         isa<clang::BinaryOperator, clang::ConditionalOperator, clang::ExprWithCleanups,
             clang::UnaryExprOrTypeTraitExpr, clang::CompoundStmt, clang::IfStmt, clang::ForStmt, clang::WhileStmt,
             clang::DoStmt, clang::SwitchCase, clang::LabelStmt>(parent);
}

bool mayLeakAs(Role role, const Path &mention, int depth);

/// Whether the callee could keep the address that it is given as a reference or as a pointer.
bool mayKeep(const clang::CallExpr *call, const Stmt *argument, Role role, int depth) {
  constexpr int kMaxCalls = 4;
  const clang::FunctionDecl *callee = call->getDirectCallee();
  const auto *method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(callee);
  if (method && method->getParent()->isInStdNamespace() && method->getNameAsString() == "push_back")
    return role == Role::Address; // It stores a copy.
  const clang::FunctionDecl *definition = callee ? bodyOf(callee) : nullptr;
  if (!definition || (method && method->isVirtual()) || depth == kMaxCalls ||
      !isa<clang::CompoundStmt>(definition->getBody()))
    return true;
  const bool objectComesFirst = method && isa<clang::CXXOperatorCallExpr>(call);
  const auto position = std::distance(call->arg_begin(), llvm::find(call->arguments(), argument)) - objectComesFirst;
  if (position < 0 || position >= definition->getNumParams() || (method && method->isExplicitObjectMemberFunction()))
    return true;
  const VarDecl *parameter = definition->getParamDecl(position);
  return parameter->getType()->isPointerType() != (role == Role::Address) ||
         llvm::any_of(usesOf(parameter).mentions, [&](const Path &mention) {
           if (role == Role::Object)
             return mayLeakAs(role, mention, depth + 1);
           return mention.size() < 2 || !isCast(mention[1], clang::CK_LValueToRValue) ||
                  mayLeakAs(role, {mention.begin() + 1, mention.end()}, depth + 1);
         });
}

bool mayLeakAs(Role role, const Path &mention, int depth) {
  if (llvm::any_of(mention, llvm::IsaPred<clang::LambdaExpr, clang::BlockExpr, clang::CapturedStmt>))
    return true;
  for (const auto [child, parent] : llvm::zip(mention, llvm::drop_begin(mention))) {
    if (const std::optional<Role> next = roleOf(parent, child, role)) {
      role = *next;
      continue;
    }
    if (role == Role::Address || !keepsNoAddress(parent))
      return !isa<clang::CallExpr>(parent) || mayKeep(llvm::cast<clang::CallExpr>(parent), child, role, depth);
    if (const auto *e = dyn_cast<clang::Expr>(parent); !e || e->isPRValue())
      return false;
  }
  return true;
}

/// Whether the mention leads straight to a load, of the variable or of a part of it.
bool isLoad(const Path &mention) {
  Role role = Role::Object;
  for (const auto [child, parent] : llvm::zip(mention, llvm::drop_begin(mention))) {
    if (const std::optional<Role> next = roleOf(parent, child, role))
      role = *next;
    else if (role == Role::Address || !isChoice(parent)) // What a lambda does with a capture is another mention.
      return role == Role::Object && (isCast(parent, clang::CK_LValueToRValue) || isCast(parent, clang::CK_ToVoid) ||
                                      isa<clang::UnaryExprOrTypeTraitExpr, clang::LambdaExpr>(parent));
  }
  return false;
}

bool leaksThis(const MentionFinder &finder) {
  return llvm::any_of(finder.uses.mentions, [](const Path &mention) { return mayLeakAs(Role::Address, mention, 0); });
}

bool mayLeakThis(const clang::Decl *member) {
  if (const auto *field = dyn_cast<clang::FieldDecl>(member))
    return leaksThis(MentionFinder(nullptr).search(field->getInClassInitializer()));
  if (const auto *pattern = dyn_cast<clang::FunctionTemplateDecl>(member))
    return llvm::any_of(pattern->specializations(), mayLeakThis);
  const auto *constructor = dyn_cast<clang::CXXConstructorDecl>(member);
  if (!constructor || !constructor->isUserProvided())
    return false;
  const clang::FunctionDecl *pattern = constructor->getTemplateInstantiationPattern();
  const clang::FunctionDecl *definition = bodyOf(constructor);
  definition = definition ? definition : pattern;
  return !definition || leaksThis(MentionFinder(nullptr).search(definition));
}

/// Whether making or destroying an object of this type could hand out its address, or read it.
bool takesPartInItsLife(clang::QualType type) {
  const clang::CXXRecordDecl *record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record)
    return false;
  const auto takesPart = [](const auto &part) { return takesPartInItsLife(part.getType()); };
  return needsDestroying(type) || (!record->isInStdNamespace() && llvm::any_of(record->decls(), mayLeakThis)) ||
         llvm::any_of(record->bases(), takesPart) ||
         llvm::any_of(llvm::make_pointee_range(record->fields()), takesPart);
}

bool isWatchedOrLeaks(const VarDecl *variable, llvm::ArrayRef<const Stmt *> apartFrom) {
  if (!variable->hasLocalStorage() || variable->getType()->isReferenceType() ||
      variable->getType().isVolatileQualified() || variable->hasAttr<clang::CleanupAttr>() ||
      variable->hasAttr<clang::BlocksAttr>() || isa<clang::DecompositionDecl>(variable) || variable->isInitCapture())
    return true;
  return llvm::any_of(usesOf(variable).mentions, [&](const Path &mention) {
    return std::ranges::find_first_of(mention, apartFrom) == mention.end() && mayLeak(mention);
  });
}

} // namespace

const Uses &usesOf(const VarDecl *variable) {
  // Each statement of a split loop asks about the same variables.
  static std::map<const VarDecl *, Uses> known;
  if (known.empty())
    variable->getASTContext().AddDeallocation([](void *) { known.clear(); }, nullptr);
  const auto [entry, isNew] = known.try_emplace(variable);
  const auto *function = llvm::dyn_cast_or_null<clang::FunctionDecl>(variable->getParentFunctionOrMethod());
  if (isNew && function)
    entry->second = MentionFinder(variable).search(function).uses;
  return entry->second;
}

bool mayLeak(const Path &mention) { return mayLeakAs(Role::Object, mention, 0); }

bool mayBeReachedUnnamed(const VarDecl *variable, llvm::ArrayRef<const Stmt *> apartFrom) {
  return takesPartInItsLife(variable->getType()) || isWatchedOrLeaks(variable, apartFrom);
}

bool mayReachElementsUnnamed(const VarDecl *vector, llvm::ArrayRef<const Stmt *> apartFrom) {
  // Elements that came from another vector, or from the user's allocator, may have been pointed to before.
  const auto *made = vector->hasInit() && !isa<clang::ParmVarDecl>(vector)
                         ? dyn_cast<clang::CXXConstructExpr>(vector->getInit()->IgnoreImplicit())
                         : nullptr;
  const auto *type = dyn_cast<clang::ClassTemplateSpecializationDecl>(vector->getType()->getAsCXXRecordDecl());
  return !made || !type ||
         llvm::any_of(made->arguments(),
                      [&](const clang::Expr *argument) {
                        return argument->isXValue() && isStandard(argument->getType(), "vector");
                      }) ||
         takesPartInItsLife(type->getTemplateArgs()[0].getAsType()) ||
         !isStandard(type->getTemplateArgs()[1].getAsType(), "allocator") || isWatchedOrLeaks(vector, apartFrom);
}

bool isOnlyRead(const VarDecl *variable) {
  const auto isHarmless = [](const Path &mention) { // va_start only names its last argument.
    const auto *call = mention.size() > 1 ? dyn_cast<clang::CallExpr>(mention[1]) : nullptr;
    return isLoad(mention) || (call && call->getBuiltinCallee() == clang::Builtin::BI__builtin_va_start);
  };
  return llvm::isa_and_nonnull<clang::FunctionDecl>(variable->getParentFunctionOrMethod()) &&
         !variable->hasExternalStorage() && !variable->getType()->isReferenceType() && !variable->isInitCapture() &&
         !isa<clang::DecompositionDecl>(variable) && !takesPartInItsLife(variable->getType()) &&
         (variable->getType().isConstQualified() || llvm::all_of(usesOf(variable).mentions, isHarmless));
}

} // namespace systole
