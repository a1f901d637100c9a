#include "Nests.h"

#include "Files.h"
#include "Libraries.h"
#include "Syntax.h"

namespace systole {
namespace {

using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;
using Variables = std::set<const clang::ValueDecl *>;

/// The operand that leads to the array, if this is an element of one, or a member of an element.
const clang::Expr *arrayOf(const Stmt *code) {
  const auto *e = llvm::dyn_cast_or_null<clang::Expr>(code);
  e = e ? e->IgnoreParenImpCasts() : nullptr;
  if (const auto *member = llvm::dyn_cast_or_null<clang::MemberExpr>(e))
    return member->isArrow() ? nullptr : arrayOf(member->getBase());
  if (const auto *element = llvm::dyn_cast_or_null<clang::ArraySubscriptExpr>(e))
    return element->getBase();
  if (const auto *unary = llvm::dyn_cast_or_null<clang::UnaryOperator>(e))
    return unary->getOpcode() == clang::UO_Deref ? unary->getSubExpr() : nullptr;
  const auto *call = llvm::dyn_cast_or_null<clang::CallExpr>(e);
  if (!call || !call->isLValue() || !call->getDirectCallee() ||
      !call->getType().isTriviallyCopyableType(call->getDirectCallee()->getASTContext()))
    return nullptr;
  if (const auto *method = dyn_cast<clang::CXXMemberCallExpr>(call))
    return method->getImplicitObjectArgument();
  const auto *operation = dyn_cast<clang::CXXOperatorCallExpr>(call);
  return operation &&
                 llvm::is_contained({clang::OO_Subscript, clang::OO_Call, clang::OO_Star}, operation->getOperator())
             ? call->getArg(0)
             : nullptr;
}

const clang::Expr *targetOf(const Stmt *code) {
  if (const auto *binary = dyn_cast<clang::BinaryOperator>(code))
    return binary->isAssignmentOp() ? binary->getLHS() : nullptr;
  if (const auto *unary = dyn_cast<clang::UnaryOperator>(code))
    return unary->isIncrementDecrementOp() ? unary->getSubExpr() : nullptr;
  const auto *operation = dyn_cast<clang::CXXOperatorCallExpr>(code);
  return operation && operation->isAssignmentOp() ? operation->getArg(0) : nullptr;
}

const clang::ValueDecl *variableOf(const Stmt *code) {
  const auto *e = llvm::dyn_cast_or_null<clang::Expr>(code);
  const auto *name = e ? dyn_cast<clang::DeclRefExpr>(e->IgnoreParenImpCasts()) : nullptr;
  return name ? name->getDecl() : nullptr;
}

/// A buffer of the callee's own, as for converting an image before it is saved.
bool belongsTo(const clang::Expr *array, const clang::FunctionDecl *callee) {
  while (const clang::Expr *outer = arrayOf(array))
    array = outer;
  const auto *variable = llvm::dyn_cast_or_null<clang::VarDecl>(variableOf(array));
  if (!callee || !variable || !variable->isLocalVarDecl() || variable->getType()->isReferenceType())
    return false;
  return !variable->getType()->isPointerType() ||
         (variable->getInit() && isa<clang::CXXNewExpr, clang::CallExpr>(variable->getInit()->IgnoreParenCasts()));
}

/// Whether the value moves with one of the variables. A remainder, as in `a[t % 2]`, only goes round.
bool movesWith(const Stmt *code, const Variables &variables) {
  const auto *binary = llvm::dyn_cast_or_null<clang::BinaryOperator>(code);
  if (!code || (binary && (binary->getOpcode() == clang::BO_Rem || binary->isBitwiseOp())) ||
      isa<clang::ConditionalOperator>(code))
    return false;
  // Nor does what comes from elsewhere, such as `malloc(n + t)`.
  if (const auto *call = dyn_cast<clang::CallExpr>(code);
      call && call->getType()->isPointerType() && call->getDirectCallee() && !call->getDirectCallee()->hasBody())
    return false;
  return variables.contains(variableOf(code)) ||
         llvm::any_of(code->children(), [&](const Stmt *child) { return movesWith(child, variables); });
}

/// The variables that the loop itself steps, and those that are computed from them.
Variables countersOf(const Stmt *loop) {
  Variables counters;
  const std::function<void(const Stmt *)> addSteps = [&](const Stmt *code) {
    if (!code || (code != loop && isLoop(code)))
      return;
    const clang::ValueDecl *variable = variableOf(targetOf(code));
    const auto *binary = dyn_cast<clang::BinaryOperator>(code);
    const auto *call = dyn_cast<clang::CXXOperatorCallExpr>(code);
    if (variable && !variable->getType()->isFloatingType() && (!call || call->getOperator() != clang::OO_Equal) &&
        (!binary || binary->getOpcode() == clang::BO_AddAssign || binary->getOpcode() == clang::BO_SubAssign))
      counters.insert(variable);
    llvm::for_each(code->children(), addSteps);
  };
  addSteps(loop);
  anyIn(loop, [&](const Stmt *code) {
    if (const auto *declarations = dyn_cast<clang::DeclStmt>(code))
      for (const clang::Decl *declaration : declarations->decls())
        if (const auto *variable = dyn_cast<clang::VarDecl>(declaration);
            variable && movesWith(variable->getInit(), counters))
          counters.insert(variable);
    if (variableOf(targetOf(code)) && isa<clang::BinaryOperator>(code) && movesWith(code, counters))
      counters.insert(variableOf(targetOf(code)));
    return false;
  });
  return counters;
}

bool isStaticOfAnotherFile(const Stmt *code) {
  const auto *variable = llvm::dyn_cast_or_null<clang::VarDecl>(variableOf(code));
  return variable && variable->hasGlobalStorage() && !variable->isExternallyVisible() &&
         !variable->getType().isConstant(variable->getASTContext()) &&
         isImported(variable->getLocation(), variable->getASTContext().getSourceManager());
}

/// The variable or the member that leads to an element: `u` for `u[t][i]`, and for `blocks[k].u[i]`.
const clang::ValueDecl *rootOf(const Stmt *element) {
  while (const clang::Expr *outer = arrayOf(element)) {
    if (const auto *member = dyn_cast<clang::MemberExpr>(outer->IgnoreParenImpCasts()))
      return member->getMemberDecl();
    element = outer;
  }
  return variableOf(element);
}

/// Whether a store takes neighbours from its own array, as `u[t + 1][i] = u[t][i - 1] + u[t][i + 1]` does.
bool buildsOnItself(const Stmt *store) {
  const clang::Expr *target = targetOf(store);
  std::set<const Stmt *> reads;
  anyIn(arrayOf(target) && rootOf(target) ? store : nullptr, [&](const Stmt *part) {
    const auto *element = dyn_cast<clang::Expr>(part);
    if (element && element == element->IgnoreParenImpCasts() && arrayOf(element) &&
        element->getType()->isArithmeticType() && rootOf(element) == rootOf(target))
      reads.insert(element);
    return false;
  });
  return reads.size() > 2; // with the target
}

} // namespace

bool isLoop(const Stmt *code) {
  if (const auto *loop = dyn_cast<clang::DoStmt>(code)) {
    const auto *number = dyn_cast<clang::IntegerLiteral>(loop->getCond()->IgnoreImpCasts());
    const auto *truth = dyn_cast<clang::CXXBoolLiteralExpr>(loop->getCond());
    return number ? number->getValue() != 0 : !truth || truth->getValue();
  }
  return isa<clang::ForStmt, clang::WhileStmt, clang::CXXForRangeStmt>(code);
}

bool isCounted(const Stmt *loop) {
  const auto *counted = dyn_cast<clang::ForStmt>(loop);
  if (!counted || !counted->getCond())
    return isa<clang::CXXForRangeStmt>(loop);
  const auto *test = dyn_cast<clang::BinaryOperator>(counted->getCond()->IgnoreParenImpCasts());
  return test && test->isComparisonOp() && test->getLHS()->getType()->isIntegerType() &&
         !anyIn(test, [&](const Stmt *part) {
           return arrayOf(part) || (variableOf(part) && mayAssign(counted->getBody(), variableOf(part)));
         });
}

bool isShortLoop(const Stmt *code) {
  constexpr std::int64_t kMaxTrips = 16;
  const auto *loop = dyn_cast<clang::ForStmt>(code);
  const auto *test =
      loop && isCounted(loop) ? dyn_cast<clang::BinaryOperator>(loop->getCond()->IgnoreParenImpCasts()) : nullptr;
  const auto *counter = test ? llvm::dyn_cast_or_null<clang::VarDecl>(variableOf(test->getLHS())) : nullptr;
  const auto *step = counter ? llvm::dyn_cast_or_null<clang::UnaryOperator>(loop->getInc()) : nullptr;
  if (!step || !step->isIncrementOp() || test->isValueDependent() || anyIn(loop->getBody(), isLoop))
    return false;
  const auto *start = llvm::dyn_cast_or_null<clang::BinaryOperator>(loop->getInit());
  const clang::Expr *from = start                                                       ? start->getRHS()
                            : llvm::is_contained(variablesOf(loop->getInit()), counter) ? counter->getInit()
                                                                                        : nullptr;
  const auto first =
      from && !from->isValueDependent() ? from->getIntegerConstantExpr(counter->getASTContext()) : std::nullopt;
  const auto last = test->getRHS()->getIntegerConstantExpr(counter->getASTContext());
  return first && last && first->isNonNegative() && last->getLimitedValue() <= kMaxTrips;
}

bool isBookkeeping(const Stmt *code, const clang::ASTContext &context) {
  constexpr std::int64_t kMaxBytes = 256;
  const auto isSmallArray = [&](const Stmt *e) {
    const auto *variable = llvm::dyn_cast_or_null<clang::VarDecl>(variableOf(e));
    return variable && context.getAsConstantArrayType(variable->getType()) && variable->hasLocalStorage() &&
           context.getTypeSizeInChars(variable->getType()).getQuantity() <= kMaxBytes;
  };
  const auto *range = dyn_cast<clang::CXXForRangeStmt>(code);
  const bool isShort = isShortLoop(code);
  return isLoop(code) && (!range || isSmallArray(range->getRangeInit())) &&
         !anyIn(range ? range->getBody() : code, [&](const Stmt *part) {
           const clang::Expr *array = arrayOf(isShort ? targetOf(part) : part);
           return isa<clang::CallExpr>(part) || (part != code && isLoop(part)) || (array && !isSmallArray(array));
         });
}

bool isForTheHost(const Stmt *code) {
  NestFinder finder({}, {});
  const auto isHostCall = [&](const Stmt *part) {
    const auto *call = dyn_cast<clang::CallExpr>(part);
    const unsigned kind = call && call->getDirectCallee() ? call->getDirectCallee()->getMemoryFunctionKind() : 0;
    return call && finder.needsHost(part) &&
           !llvm::is_contained({clang::Builtin::BImemcpy, clang::Builtin::BImemmove, clang::Builtin::BImemset}, kind);
  };
  return anyIn(code, isHostCall) && !finder.holdsNest(code);
}

NestFinder::NestFinder(const std::vector<Mark> &marks, const Mark &own, bool seesOtherFiles)
    : seesOtherFiles_(seesOtherFiles), seeksReductions_(own.seeksReductions) {
  for (const Mark &mark : marks)
    for (const Marked &instance : mark.instances)
      if (&mark != &own && mark.directive->isRegion())
        others_.insert(instance.statements.begin(), instance.statements.end());
}

NestFinder::Work NestFinder::workOf(const clang::FunctionDecl *function) {
  const clang::FunctionDecl *definition = nullptr;
  if (!function || isOfGrids(function))
    return {.callsOut = true};
  if (function->isNoReturn() || function->isTrivial())
    return {};
  if (!function->hasBody(definition))
    return {.callsOut = !onlyComputes(function)};
  if (!seesOtherFiles_ && isImported(definition->getLocation(), function->getASTContext().getSourceManager()))
    return {.callsOut = true};
  if (const auto [known, isNew] = functions_.try_emplace(definition); !isNew)
    return known->second;
  Work work = workOf(definition->getBody(), definition);
  if (const auto *constructor = dyn_cast<clang::CXXConstructorDecl>(definition))
    for (const clang::CXXCtorInitializer *initializer : constructor->inits())
      work.callsOut |= workOf(initializer->getInit(), definition).callsOut;
  // A region cannot reach them, but a function without loops loses nothing on the host.
  work.callsOut |= !work.readsInLoop && !work.storesInLoop && anyIn(definition->getBody(), isStaticOfAnotherFile);
  // The library's loops that allocate, print or rearrange a container are its own business.
  const auto *method = dyn_cast<clang::CXXMethodDecl>(function);
  const bool rearranges = method && work.storesInLoop && method->getParent()->isInStdNamespace() &&
                          method->getParent()->getName() != "array";
  // A search that no kernel can make is better made on the host than refused.
  const bool onlySearches = !seesOtherFiles_ && function->isInStdNamespace() && work.readsInLoop && !work.storesInLoop;
  if (rearranges || onlySearches ||
      (work.callsOut && function->getASTContext().getSourceManager().isInSystemHeader(function->getLocation())))
    work = {.callsOut = true};
  return functions_[definition] = work;
}

NestFinder::Work NestFinder::workOf(const Stmt *code, const clang::FunctionDecl *callee) {
  Work work;
  const auto add = [&](const Work &part) {
    work = {work.reads || part.reads,
            work.stores || part.stores,
            work.readsInLoop || part.readsInLoop,
            work.storesInLoop || part.storesInLoop,
            work.callsOut || part.callsOut,
            work.reduces || part.reduces};
  };
  if (!code || isa<clang::LambdaExpr, clang::CXXThrowExpr>(code) || others_.contains(code))
    return {.readsInLoop = others_.contains(code)};
  for (const Stmt *child : code->children())
    add(workOf(child, callee));
  if (const auto *call = dyn_cast<clang::CallExpr>(code))
    add(workOf(call->getDirectCallee()));
  else if (const auto *construction = dyn_cast<clang::CXXConstructExpr>(code))
    add(workOf(construction->getConstructor()));
  for (const clang::VarDecl *variable : variablesOf(code)) // such as a timer that prints when it ends
    if (const clang::CXXRecordDecl *record = variable->getType()->getAsCXXRecordDecl();
        record && needsDestroying(variable->getType()))
      work.callsOut |= workOf(record->getDestructor()).callsOut;
  const clang::Expr *stored = arrayOf(targetOf(code));
  add({arrayOf(code) != nullptr, stored && !belongsTo(stored, callee), false, false,
       isa<clang::CXXNewExpr, clang::CXXDeleteExpr, clang::AsmStmt>(code)});
  // In `u = step(u)`, the callee's own buffer becomes the caller's array.
  if (const auto *assignment = dyn_cast<clang::CXXOperatorCallExpr>(code);
      assignment && assignment->getOperator() == clang::OO_Equal && !callee && seesOtherFiles_)
    work.storesInLoop |= !isStandard(assignment->getType(), "basic_string") &&
                         isa<clang::CallExpr>(assignment->getArg(1)->IgnoreImplicit()) && work.readsInLoop;
  if (isLoop(code) && (work.stores || !isShortLoop(code)))
    add({false, false, work.reads, work.stores, false, work.reads && !work.callsOut});
  return work;
}

bool NestFinder::holdsNest(const Stmt *code) {
  if (!code)
    return false;
  const Work work = workOf(code, nullptr);
  if (work.storesInLoop || (work.readsInLoop && !work.callsOut) || (work.reduces && seeksReductions_))
    return true;
  return work.readsInLoop && !isa<clang::Expr>(code) &&
         llvm::any_of(code->children(), [&](const Stmt *child) { return holdsNest(child); });
}

bool NestFinder::isAroundNests(const Stmt *code, const std::vector<const Stmt *> &inner) {
  const auto isHeadWithNest = [&](const Stmt *part) { return !llvm::is_contained(inner, part) && holdsNest(part); };
  return llvm::any_of(inner, [&](const Stmt *part) { return holdsNest(part); }) &&
         llvm::none_of(code->children(), isHeadWithNest);
}

bool NestFinder::isOverCells(const Stmt *loop) {
  const Variables counters = countersOf(loop);
  const std::function<bool(const Stmt *)> allNestsMove = [&](const Stmt *code) {
    if (!holdsNest(code))
      return true;
    if (isa<clang::Expr>(code)) // a call, which may be given a row or the number of a step
      return anyIn(code, [&](const Stmt *part) {
        const auto *e = dyn_cast<clang::Expr>(part);
        return e && e->getType()->isPointerType() && movesWith(e, counters);
      });
    if (code == loop || !isLoop(code))
      return llvm::all_of(code->children(), allNestsMove);
    const bool stores = anyIn(code, [](const Stmt *part) { return arrayOf(targetOf(part)) != nullptr; });
    return anyIn(code, [&](const Stmt *part) {
      const Stmt *element = stores ? targetOf(part) : part;
      return arrayOf(element) && movesWith(element, counters);
    });
  };
  const bool holdsLoop = anyIn(loop, [&](const Stmt *part) { return part != loop && isLoop(part); });
  return allNestsMove(loop) && !(holdsLoop && anyIn(loop, buildsOnItself)) && !isOverLevels(loop);
}

bool NestFinder::isOverLevels(const Stmt *loop) {
  Variables counters = countersOf(loop), sizes;
  const auto isLookedUp = [&](const Stmt *part) {
    const auto *e = dyn_cast<clang::Expr>(part);
    return e && (e->getType()->isIntegerType() || e->getType()->isRecordType()) &&
           (sizes.contains(variableOf(e)) || ((arrayOf(e) || isa<clang::MemberExpr>(e)) && movesWith(e, counters)));
  };
  anyIn(loop, [&](const Stmt *part) {
    for (const clang::VarDecl *variable : variablesOf(part))
      if (anyIn(variable->getInit(), isLookedUp))
        sizes.insert(variable);
    return false;
  });
  return anyIn(loop, [&](const Stmt *part) {
    const auto *inner = dyn_cast<clang::ForStmt>(part);
    const auto *call = dyn_cast<clang::CallExpr>(part);
    if (call && holdsNest(call))
      return anyIn(call, isLookedUp);
    // One loop inside is more likely over the entries of a sparse row.
    return inner && inner != loop && anyIn(inner->getCond(), isLookedUp) && holdsNest(inner->getBody()) &&
           (llvm::any_of(
                sizes,
                [](const clang::ValueDecl *level) { return level->getType().getNonReferenceType()->isRecordType(); }) ||
            anyIn(inner->getBody(), [](const Stmt *store) { return arrayOf(targetOf(store)) != nullptr; }));
  });
}

bool NestFinder::needsHost(const Stmt *node) {
  return isa<clang::BreakStmt, clang::ContinueStmt, clang::ReturnStmt, clang::GotoStmt>(node) ||
         (isLoop(node) && !isCounted(node)) ||
         (isa<clang::CallExpr, clang::CXXConstructExpr, clang::CXXNewExpr>(node) && workOf(node, nullptr).callsOut);
}

} // namespace systole
