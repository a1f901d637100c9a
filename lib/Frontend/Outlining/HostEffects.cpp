#include "HostEffects.h"

#include "Addresses.h"
#include "Libraries.h"
#include "Pragmas/DataPragmas.h"
#include "Syntax.h"
#include "Uses.h"

#include <llvm/Support/SaveAndRestore.h>

namespace systole {
namespace {

using clang::QualType;
using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

/// After any other, it may lead to a larger object than its own type says.
const clang::Expr *withoutHarmlessCasts(const clang::Expr *e) {
  const auto *cast = dyn_cast<clang::ImplicitCastExpr>(e->IgnoreParens());
  return cast && llvm::is_contained({clang::CK_NoOp, clang::CK_LValueToRValue, clang::CK_DerivedToBase,
                                     clang::CK_UncheckedDerivedToBase},
                                    cast->getCastKind())
             ? withoutHarmlessCasts(cast->getSubExpr())
             : e->IgnoreParens();
}

bool isText(const clang::Expr *e) {
  return e->getType()->isPointerType() && e->getType()->getPointeeType()->isCharType();
}

class EffectFinder : Addresses {
public:
  EffectFinder(const Stmt *root, clang::ASTContext &context, bool entersRoot = true)
      : Addresses(context), whole_(root), root_(root), entersRoot_(entersRoot) {
    if (const auto *e = dyn_cast<clang::Expr>(root))
      root_ = e->IgnoreImplicit()->IgnoreParens();
  }

  HostEffects find(const clang::CallExpr *leftOut = nullptr) {
    leftOut_ = leftOut;
    visit(whole_);
    for (const auto &[access, isFixed, whole] : candidates_)
      if (const std::optional<HostEffects::Access> named = isFixed || !changesMidway_ ? access : whole; !named)
        (access.writes ? effects_.writesAny : effects_.readsAny) = true;
      else if (!llvm::is_contained(effects_.accesses, *named))
        effects_.accesses.push_back(*named);
    // The host would not see the new ghost cells.
    if (effects_.exchanges &&
        (touchesNumbers_ || effects_.touchesText || effects_.readsAny || effects_.writesAny || effects_.isUnknown))
      return {.writesAny = true, .isUnknown = true};
    return effects_;
  }

private:
  void visit(const Stmt *code) {
    const auto *size = llvm::dyn_cast_or_null<clang::UnaryExprOrTypeTraitExpr>(code);
    if (!code || (size && !size->getTypeOfArgument()->isVariableArrayType()))
      return;
    if (const auto *lambda = dyn_cast<clang::LambdaExpr>(code))
      return static_cast<void>(llvm::for_each(lambda->capture_inits(), [&](const Stmt *init) { visit(init); }));
    const auto *binary = dyn_cast<clang::BinaryOperator>(code);
    const bool chooses = (binary && binary->isLogicalOp()) || isa<clang::AbstractConditionalOperator>(code) ||
                         !isa<clang::Expr, clang::DeclStmt, clang::ReturnStmt>(code);
    const bool wasGuarded = isGuarded_;
    for (const Stmt *child : code->children()) {
      visit(child);
      isGuarded_ |= chooses;
    }
    isGuarded_ = wasGuarded;
    if (entersRoot_ || code != whole_ || depth_ > 0)
      perform(code);
  }

  void perform(const Stmt *code) {
    if (const auto *cast = dyn_cast<clang::CastExpr>(code)) {
      if (isa<clang::ExplicitCastExpr>(cast))
        visitSizesIn(cast->getType());
      if (cast->getCastKind() == clang::CK_LValueToRValue || cast->getCastKind() == clang::CK_LValueToRValueBitCast)
        access(cast->getSubExpr(), false, code);
    } else if (const auto *binary = dyn_cast<clang::BinaryOperator>(code); binary && binary->isAssignmentOp()) {
      access(binary->getLHS(), true, code);
    } else if (const auto *unary = dyn_cast<clang::UnaryOperator>(code); unary && unary->isIncrementDecrementOp()) {
      access(unary->getSubExpr(), true, code);
    } else if (const auto *call = dyn_cast<clang::CallExpr>(code)) {
      std::vector<const clang::Expr *> arguments(call->arg_begin(), call->arg_end());
      if (const auto *member = dyn_cast<clang::CXXMemberCallExpr>(call))
        arguments.insert(arguments.begin(), member->getImplicitObjectArgument());
      enter(call->getDirectCallee(), arguments, code);
    } else if (const auto *construction = dyn_cast<clang::CXXConstructExpr>(code)) {
      enter(construction->getConstructor(), {construction->arg_begin(), construction->arg_end()}, code);
    } else if (const auto *temporary = dyn_cast<clang::CXXBindTemporaryExpr>(code)) {
      effects_.isUnknown |= !isSelfContained(temporary->getType()) && !isFlatContainer(temporary->getType());
    } else if (const auto *name = dyn_cast<clang::DeclRefExpr>(code)) { // Its first use runs its initialiser.
      const auto *variable = dyn_cast<clang::VarDecl>(name->getDecl());
      effects_.isUnknown |=
          variable && variable->getTLSKind() == clang::VarDecl::TLS_Dynamic && !variable->hasConstantInitialization();
    } else if (const auto *argument = dyn_cast<clang::CXXDefaultArgExpr>(code)) {
      visitOutOfSight(argument->getExpr());
    } else if (const auto *initializer = dyn_cast<clang::CXXDefaultInitExpr>(code)) {
      const llvm::SaveAndRestore<const clang::FunctionDecl *> ofAnotherObject(function_, nullptr);
      visitOutOfSight(initializer->getExpr());
    } else if (const auto *declarations = dyn_cast<clang::DeclStmt>(code)) {
      changesMidway_ |= depth_ > 0 ? llvm::any_of(variablesOf(code), std::mem_fn(&clang::VarDecl::isStaticLocal))
                                   : code != root_ || !declarations->isSingleDecl();
      for (const clang::Decl *declaration : declarations->decls())
        if (const auto *variable = dyn_cast<clang::VarDecl>(declaration)) {
          own_.insert(variable);
          visitSizesIn(variable->getType());
          effects_.isUnknown |= effectsOfEnding(variable, context_).isUnknown;
        } else if (const auto *alias = dyn_cast<clang::TypedefNameDecl>(declaration)) {
          visitSizesIn(alias->getUnderlyingType());
        }
    } else {
      effects_.isUnknown |=
          isa<clang::CXXNewExpr, clang::CXXDeleteExpr, clang::AsmStmt, clang::AtomicExpr, clang::CoroutineSuspendExpr,
              clang::CoreturnStmt, clang::CXXInheritedCtorInitExpr>(code);
    }
  }

  /// A pointer to a variable-length array has a size that is no child of its declaration. It may be from elsewhere.
  void visitSizesIn(QualType type) {
    for (; !type.isNull() && type->isVariablyModifiedType();
         type = type->isArrayType() ? context_.getAsArrayType(type)->getElementType() : type->getPointeeType())
      if (const auto *array = context_.getAsVariableArrayType(type))
        visitOutOfSight(array->getSizeExpr());
  }

  void visitOutOfSight(const Stmt *code) {
    ++depth_;
    visit(code);
    --depth_;
  }

  void enter(const clang::FunctionDecl *function, const std::vector<const clang::Expr *> &arguments, const Stmt *call) {
    const auto *method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(function);
    if (function && function->isNoReturn() && isInLeftOut_) // It changes nothing that the rest of the statement uses.
      return;
    if (!function || (function->isNoReturn() && !isPlainLibraryCall(function)) || (method && method->isVirtual())) {
      effects_.isUnknown = true;
      return;
    }
    if (isOfGrids(function))
      useGrid(function->getName());
    else if (isStandIn(function)) // A callee with updates of its own looks after its data scopes.
      effects_.isUnknown |= depth_ > 0;
    else if (method && ((!arguments.empty() && isa<clang::CallExpr>(call) && isContainerQuery(method, arguments[0])) ||
                        resizes(method, arguments, call)))
      return;
    else if (isInVariadic_ && handlesVariadicArguments(function))
      passAllButTheList(function, llvm::cast<clang::CallExpr>(call));
    else if (isTheLibrarys(function) || isPlainLibraryCall(function) || function->isTrivial() ||
             (!function->hasBody() && onlyComputes(function)))
      llvm::for_each(arguments, [&](const clang::Expr *argument) { pass(argument, function, call); });
    else if (const clang::FunctionDecl *definition = bodyOf(function))
      call == leftOut_ && !isInLeftOut_ ? passOver(definition, arguments) : enterBody(definition, arguments, call);
    else if (function->hasAttr<clang::PureAttr>())
      effects_.readsAny = true;
    else
      effects_.isUnknown |= !function->hasAttr<clang::ConstAttr>();
  }

  /// What the list leads to has been noted at the call that made it.
  void passAllButTheList(const clang::FunctionDecl *function, const clang::CallExpr *call) {
    for (const clang::Expr *argument : call->arguments())
      if (isText(argument) && !function->getName().starts_with("__builtin"))
        passText(argument, textUseOf(argument, function, call), call);
  }

  /// As for a logger that hands them to vprintf. What it does with them itself shows in its body.
  void passVariadic(const clang::FunctionDecl *function, llvm::ArrayRef<const clang::Expr *> arguments,
                    const Stmt *call) {
    for (const clang::Expr *argument : arguments)
      if (const auto *plain = dyn_cast<clang::CallExpr>(call); plain && isText(argument) && !function->param_empty())
        passText(argument, textUseOf(argument, function, plain), call);
      else
        effects_.isUnknown |= !argument->getType()->isArithmeticType();
  }

  void useGrid(llvm::StringRef name) {
    if (name.starts_with("systole_grid_exchange"))
      effects_.exchanges = true;
    else if (name == "systole_grid_gather_bytes")
      effects_.readsAny = effects_.writesAny = true;
    else
      effects_.isUnknown |= name != "systole_grid_reduce" && name != "systole_grid_cells";
  }

  /// What it gives is looked at where that is used.
  static bool isContainerQuery(const clang::CXXMethodDecl *method, const clang::Expr *object) {
    return isKindOf(object->getType(), {"vector", "array", "span"}) &&
           llvm::is_contained({"operator[]", "size", "empty", "data", "at", "front", "back"},
                              method->getNameAsString());
  }

  /// `out.resize(in.size())` touches nothing where the size stays, as it does after the first step.
  bool resizes(const clang::CXXMethodDecl *method, llvm::ArrayRef<const clang::Expr *> arguments, const Stmt *call) {
    if (call != root_ || depth_ > 0 || arguments.size() != 2 || method->getNameAsString() != "resize" ||
        !isFlatContainer(arguments[0]->getType()) || !isFixed(arguments[0]) || !canEvaluate(arguments[1]))
      return false;
    const std::string vector = textOf(arguments[0]), size = textOf(arguments[1]);
    if (vector.empty() || size.empty())
      return false;
    touchesNumbers_ = true;
    note({fmt::format("({}).data()", vector),
          fmt::format("({0}).size() == (__SIZE_TYPE__)({1}) ? 0 : ({0}).capacity() * sizeof *({0}).data()", vector,
                      size),
          true},
         false);
    return true;
  }

  /// Notes only whether it may change the addresses that the rest of the statement uses.
  void passOver(const clang::FunctionDecl *function, llvm::ArrayRef<const clang::Expr *> arguments) {
    EffectFinder inside = *this;
    inside.isInLeftOut_ = true;
    inside.enterBody(function, arguments, leftOut_);
    changesMidway_ |=
        leftOut_ != root_ && (inside.changesMidway_ || inside.effects_.isUnknown || inside.effects_.writesAny);
  }

  void enterBody(const clang::FunctionDecl *function, llvm::ArrayRef<const clang::Expr *> arguments, const Stmt *call) {
    effects_.isUnknown |= leftOut_ && !isInLeftOut_;
    if (call == root_ && !changesMidway_)
      settled_.insert(arguments.begin(), arguments.end());
    // A label that is only handed on, as in `report("residual", r)`, is still the caller's text.
    bool isNew = false;
    if (function->isVariadic()) {
      const auto *method = dyn_cast<clang::CXXMethodDecl>(function);
      const bool hasObject = method && method->isImplicitObjectMemberFunction() && isa<clang::CallExpr>(call);
      const size_t named = function->getNumParams() + (hasObject ? 1 : 0);
      passVariadic(function, arguments.drop_front(named), call);
      arguments = arguments.take_front(named);
    }
    const llvm::SaveAndRestore variadic(isInVariadic_, isInVariadic_ || function->isVariadic());
    for (const auto [parameter, argument] : llvm::zip(llvm::reverse(function->parameters()), llvm::reverse(arguments)))
      if (isText(argument) && isOnlyRead(parameter))
        isNew |= texts_[parameter].insert({argument, depth_ > 0});
    for (const auto [parameter, argument] : llvm::zip(llvm::reverse(function->parameters()), llvm::reverse(arguments)))
      if (parameter->getType()->isReferenceType() || (parameter->getType()->isPointerType() && isOnlyRead(parameter)))
        isNew |= objects_[parameter].insert({argument, depth_ > 0, function_});
    if (const auto *method = dyn_cast<clang::CXXMethodDecl>(function);
        method && method->isImplicitObjectMemberFunction() && isa<clang::CallExpr>(call) &&
        !method->getParent()->isLambda())
      isNew |= objects_[method].insert({arguments[0], depth_ > 0, function_});
    if (!entered_.insert(function).second && !isNew)
      return;
    const llvm::SaveAndRestore current(function_, function);
    const HostEffects before = effects_;
    effects_.isUnknown = false;
    if (const auto *constructor = dyn_cast<clang::CXXConstructorDecl>(function))
      for (const clang::CXXCtorInitializer *initializer : constructor->inits())
        visitOutOfSight(initializer->getInit());
    own_.insert(function->param_begin(), function->param_end());
    visitOutOfSight(function->getBody());
    if (effects_.isUnknown) { // Then it is as if its body were in another file.
      changesMidway_ |= call != root_;
      effects_.readsAny = before.readsAny;
      effects_.writesAny = before.writesAny;
    }
    effects_.isUnknown |= before.isUnknown;
  }

  /// An argument of a library function, which can reach only what its arguments lead to.
  void pass(const clang::Expr *argument, const clang::FunctionDecl *function, const Stmt *call) {
    const QualType type = argument->getType();
    const clang::Expr *plain = argument->IgnoreParenImpCasts();
    const auto *name = dyn_cast<clang::DeclRefExpr>(plain);
    const bool isManipulator = name && isa<clang::FunctionDecl>(name->getDecl()) && isTheLibrarys(name->getDecl());
    const bool isExchanged = function->getNameAsString() == "swap", writes = !type.isConstQualified();
    const bool isValue = function->isTrivial() || type->isArithmeticType() || type->isEnumeralType();
    if (isa<clang::StringLiteral, clang::PredefinedExpr>(plain) || isManipulator)
      return;
    if (isExchanged && isKindOf(type, {"vector"})) // Its elements stay where they are, under the other name.
      changesMidway_ |= call != root_;
    else if (isStandard(type, "basic_string_view"))
      effects_.readsAny = true;
    else if (isSelfContained(type))
      effects_.touchesText |= isKindOf(type, {"basic_string"});
    else if (argument->isGLValue() && isFlatContainer(type))
      accessElements(argument, writes, function, call);
    else if (argument->isGLValue() && (isValue || (isExchanged && type->isPointerType())))
      access(argument, writes, call);
    else if (argument->isPRValue() && type->isPointerType() && !isValue)
      passPointer(argument, function, call);
    else
      effects_.isUnknown |= !isValue;
  }

  void passPointer(const clang::Expr *pointer, const clang::FunctionDecl *function, const Stmt *call) {
    const QualType target = pointer->getType()->getPointeeType(), file = context_.getFILEType();
    const auto *address = dyn_cast<clang::UnaryOperator>(pointer->IgnoreParenImpCasts());
    if (isPlainLibraryCall(function) && function->getName() == "fwrite" && target->isVoidType())
      return passWrittenBlock(llvm::cast<clang::CallExpr>(call));
    // Elsewhere, as in ostream::write, characters may be the bytes of any array.
    if (target->isCharType() && (isPlainLibraryCall(function) || function->isOverloadedOperator()))
      passText(pointer, textUseOf(pointer, function, llvm::cast<clang::CallExpr>(call)), call);
    else if (isPlainLibraryCall(function) && !function->isVariadic() && address &&
             address->getOpcode() == clang::UO_AddrOf)
      access(address->getSubExpr(), true, call);
    else
      effects_.isUnknown |=
          (file.isNull() || !context_.hasSameType(target, file)) &&
          !pointer->IgnoreParenCasts()->isNullPointerConstant(context_, clang::Expr::NPC_ValueDependentIsNotNull);
  }

  void passWrittenBlock(const clang::CallExpr *call) {
    const auto isAtHand = [&](const clang::Expr *argument) {
      return canEvaluate(argument) && !textOf(argument).empty();
    };
    const auto *address = dyn_cast<clang::UnaryOperator>(call->getArg(0)->IgnoreParenImpCasts());
    const bool isOfAVariable =
        address && address->getOpcode() == clang::UO_AddrOf && isa<clang::DeclRefExpr>(address->getSubExpr()) &&
        address->getSubExpr()->getType()->isScalarType() && !mayBeResident(address->getSubExpr());
    if (isOfAVariable)
      return;
    touchesNumbers_ = true;
    if (call->getNumArgs() == 4 && isAtHand(call->getArg(0)) && isAtHand(call->getArg(1)) && isAtHand(call->getArg(2)))
      note({textOf(call->getArg(0)),
            fmt::format("(__SIZE_TYPE__)({}) * (__SIZE_TYPE__)({})", textOf(call->getArg(1)), textOf(call->getArg(2))),
            false},
           false);
    else
      effects_.readsAny = true;
  }

  void passText(const clang::Expr *pointer, TextUse use, const Stmt *call) {
    const clang::Expr *plain = pointer->IgnoreParenCasts();
    const auto *name = dyn_cast<clang::DeclRefExpr>(plain);
    const auto *method = dyn_cast<clang::CXXMemberCallExpr>(plain);
    const auto handed = name ? texts_.find(name->getDecl()) : texts_.end();
    if (isa<clang::StringLiteral, clang::PredefinedExpr>(plain))
      return;
    if (method && isStandard(method->getObjectType(), "basic_string")) {
      effects_.touchesText = true;
    } else if (const auto *choice = dyn_cast<clang::ConditionalOperator>(plain)) {
      const llvm::SaveAndRestore guarded(isGuarded_, true);
      passText(choice->getTrueExpr(), use, call);
      passText(choice->getFalseExpr(), use, call);
    } else if (plain->getType()->isArrayType() && !plain->getType()->isIncompleteType()) {
      access(plain, use == TextUse::Writes, call);
    } else if (handed != texts_.end()) {
      const auto callers = std::exchange(handed->second, {}); // so that recursion ends
      for (const auto [argument, isOutOfSight] : callers) {
        const llvm::SaveAndRestore guarded(isGuarded_, true);
        const llvm::SaveAndRestore depth(depth_, isOutOfSight ? 1 : 0);
        passText(argument, use, call);
      }
      handed->second = callers;
    } else if (use == TextUse::ReadsToNull && !isGuarded_ && canEvaluate(pointer) && !textOf(pointer).empty()) {
      note({"(const char *)(" + textOf(pointer) + ")", "", false}, false);
    } else {
      (use == TextUse::Writes ? effects_.writesAny : effects_.readsAny) = true;
    }
  }

  void access(const clang::Expr *object, bool writes, const Stmt *by) {
    changesMidway_ |= writes && by != root_ && (depth_ == 0 || !isOwn(object));
    touchesNumbers_ |= !object->getType()->isPointerType() && mayBeResident(object->IgnoreParenNoopCasts(context_));
    effects_.isUnknown |= object->getType().isVolatileQualified() || object->getType()->isAtomicType();
    object = object->IgnoreParenNoopCasts(context_);
    if (const auto *choice = dyn_cast<clang::ConditionalOperator>(object)) {
      const bool wasGuarded = std::exchange(isGuarded_, true);
      access(choice->getTrueExpr(), writes, by);
      access(choice->getFalseExpr(), writes, by);
      isGuarded_ = wasGuarded;
    } else if (mayBeResident(object) && !accessThroughArguments(handleOf(object), writes, by)) {
      const auto *element = dyn_cast<clang::CXXOperatorCallExpr>(wholeOf(object));
      const std::string text = textOf(element ? element : object);
      // A container may check its subscripts, and a guard may be what keeps this one in range.
      if (element && isElementOfContainer(element) && canName(element->getArg(0)) && canEvaluate(element->getArg(1)) &&
          !text.empty() && !textOf(element->getArg(0)).empty() && !textOf(element->getArg(1)).empty())
        note({fmt::format("({}).data() + ({})", textOf(element->getArg(0)), textOf(element->getArg(1))),
              "sizeof(" + text + ")", writes},
             false);
      else if (const auto end = endOfContainer(wholeOf(object), writes))
        note(*end, false);
      else if (isPlainAccess(wholeOf(object)) && !text.empty() && wholeOf(object) == object)
        note({"&(" + text + ")", "sizeof(" + text + ")", writes}, false);
      else if (!element && !text.empty() && !object->refersToBitField() && canName(object))
        note({"&(" + text + ")", "sizeof(" + text + ")", writes}, isFixed(object), variableAround(object, writes));
      else if (const auto whole = variableAround(object, writes))
        note(*whole, true);
      else
        (writes ? effects_.writesAny : effects_.readsAny) = true;
    }
  }

  /// The parameter, or for `this` the method, whose object this is all or a part of.
  const clang::Decl *handleOf(const clang::Expr *object) const {
    object = wholeOf(object);
    if (const auto *member = dyn_cast<clang::MemberExpr>(object))
      return isPart(member) ? handleBehind(member->getBase()) : nullptr;
    if (const auto *unary = dyn_cast<clang::UnaryOperator>(object))
      return unary->getOpcode() == clang::UO_Deref ? handleBehind(unary->getSubExpr()) : nullptr;
    const auto *name = dyn_cast<clang::DeclRefExpr>(object);
    return name && name->getDecl()->getType()->isReferenceType() ? name->getDecl() : nullptr;
  }

  const clang::Decl *handleBehind(const clang::Expr *pointer) const {
    pointer = withoutHarmlessCasts(pointer);
    const auto *name = dyn_cast<clang::DeclRefExpr>(pointer);
    if (name && name->getDecl()->getType()->isPointerType())
      return name->getDecl();
    return isa<clang::CXXThisExpr>(pointer) ? function_ : nullptr;
  }

  /// What a callee does to an object that it was given counts for the whole of it: `timer.stop()` writes `timer`.
  bool accessThroughArguments(const clang::Decl *handle, bool writes, const Stmt *by) {
    const auto given = depth_ > 0 ? objects_.find(handle) : objects_.end();
    if (given == objects_.end())
      return false;
    const auto arguments = std::exchange(given->second, {}); // so that recursion ends
    for (const auto [argument, isOutOfSight, caller] : arguments) {
      const llvm::SaveAndRestore guarded(isGuarded_, true);
      const llvm::SaveAndRestore depth(depth_, isOutOfSight ? 1 : 0);
      const llvm::SaveAndRestore current(function_, caller);
      const llvm::SaveAndRestore settled(isSettled_, settled_.contains(argument));
      const auto *address = dyn_cast<clang::UnaryOperator>(withoutHarmlessCasts(argument));
      if (argument->isGLValue())
        access(isa<clang::MaterializeTemporaryExpr>(argument) ? argument : withoutHarmlessCasts(argument), writes, by);
      else if (address && address->getOpcode() == clang::UO_AddrOf)
        access(address->getSubExpr(), writes, by);
      else if (depth_ == 0 && isa<clang::CXXThisExpr>(withoutHarmlessCasts(argument)))
        note({"this", "sizeof *this", writes}, true);
      else if (!accessThroughArguments(handleBehind(argument), writes, by))
        (writes ? effects_.writesAny : effects_.readsAny) = true;
    }
    given->second = arguments;
    return true;
  }

  void accessElements(const clang::Expr *container, bool writes, const clang::FunctionDecl *function, const Stmt *by) {
    changesMidway_ |= writes && by != root_;
    touchesNumbers_ = true;
    container = container->IgnoreParenNoopCasts(context_);
    if (isOwn(container))
      return;
    effects_.rewritesAVector |= writes && depth_ == 0 && isStandard(container->getType(), "vector") &&
                                llvm::is_contained({"assign", "operator="}, function->getNameAsString());

    if (const std::string text = textOf(container); !text.empty() && isFixed(container))
      note({fmt::format("({}).data()", text), fmt::format("({0}).size() * sizeof *({0}).data()", text), writes},
           isStandard(container->getType(), "array"));
    else
      (writes ? effects_.writesAny : effects_.readsAny) = true;
  }

  /// `whole` takes its place if the statement may change its address before it gets there.
  void note(HostEffects::Access access, bool isFixed, std::optional<HostEffects::Access> whole = {}) {
    candidates_.emplace_back(std::move(access), isFixed || isSettled_, std::move(whole));
  }

  static bool isElementOfContainer(const clang::CXXOperatorCallExpr *e) {
    return e->getOperator() == clang::OO_Subscript && isKindOf(e->getArg(0)->getType(), {"vector", "array", "span"});
  }

  const Stmt *whole_;
  const Stmt *root_; // its outermost operation, which comes last
  bool entersRoot_;
  HostEffects effects_;
  std::vector<std::tuple<HostEffects::Access, bool, std::optional<HostEffects::Access>>>
      candidates_; // each with whether its address is fixed
  std::set<const clang::FunctionDecl *> entered_;
  /// For a character pointer that is a parameter, its arguments, each with whether it is out of the statement's sight.
  std::map<const clang::ValueDecl *, llvm::SetVector<std::pair<const clang::Expr *, unsigned>>> texts_;
  /// For a parameter that leads to one object, or a method, its arguments: the same, and the function that they are in.
  std::map<const clang::Decl *, llvm::SetVector<std::tuple<const clang::Expr *, unsigned, const clang::FunctionDecl *>>>
      objects_;
  const clang::CallExpr *leftOut_ = nullptr;
  bool isInLeftOut_ = false, isInVariadic_ = false;
  const clang::FunctionDecl *function_ = nullptr; // whose body is being visited
  std::set<const clang::Expr *> settled_;         // arguments that are evaluated before anything changes
  bool isSettled_ = false;                        // what is being visited is one of those
  bool touchesNumbers_ = false;                   // that may be cells
  bool changesMidway_ = false; // an address worked out before the statement may not be the one that it uses
};

} // namespace

HostEffects effectsOf(const Stmt *code, clang::ASTContext &context) {
  return code ? EffectFinder(code, context).find() : HostEffects();
}

HostEffects effectsOfArguments(const clang::CallExpr *call, clang::ASTContext &context) {
  return EffectFinder(call, context, false).find();
}

HostEffects effectsAround(const clang::CallExpr *call, const Stmt *code, clang::ASTContext &context) {
  return EffectFinder(code, context).find(call);
}

HostEffects effectsOfEnding(const clang::VarDecl *variable, clang::ASTContext &context) {
  HostEffects effects;
  const QualType type = variable->getType();
  const std::string name = variable->getNameAsString();
  if (!variable->hasLocalStorage())
    return effects;
  if (variable->hasAttr<clang::CleanupAttr>() || isa<clang::DecompositionDecl>(variable))
    effects.isUnknown = true;
  else if (type->isReferenceType())
    effects.isUnknown =
        anyIn(variable->getInit(), [](const Stmt *s) { return isa<clang::MaterializeTemporaryExpr>(s); });
  else if (isSelfContained(type))
    effects.touchesText = isKindOf(type, {"basic_string"});
  else if (variable->needsDestruction(context) != QualType::DK_none)
    (isFlatContainer(type) ? effects.writesAny : effects.isUnknown) = true;
  else if (!type->isScalarType() && variable->getStorageClass() != clang::SC_Register)
    effects.accesses.push_back({"&" + name, "sizeof " + name, true});
  return effects;
}

} // namespace systole
