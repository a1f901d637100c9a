// The Interpreter's calls: each is inlined.
#include "Interpreter.h"
#include "Outlining/Libraries.h"
#include "Pragmas/DataPragmas.h"
#include "Syntax.h"
#include "systole/IR/Build.h"

namespace systole {
namespace {

using llvm::dyn_cast;
using llvm::isa;

constexpr size_t kDeepestCalls = 64;

Refusal whyNotVisible(const clang::FunctionDecl *function) {
  if (isStandIn(function))
    return {{}, "this pragma is inside another region", "put it between the nests, or outside the region"};
  const std::string name = function->getQualifiedNameAsString();
  const llvm::StringRef plain = function->getIdentifier() ? function->getName() : "";
  const auto isOneOf = [&](std::initializer_list<llvm::StringRef> endings) {
    return llvm::any_of(endings, [&](llvm::StringRef ending) { return plain.ends_with(ending); });
  };
  const bool streams = function->isInStdNamespace() || name.starts_with("std::basic_");
  if (isOneOf({"printf", "printf_chk", "scanf", "puts", "putc", "putchar", "fwrite", "fread", "fflush"}) ||
      (streams && function->getOverloadedOperator() == clang::OO_LessLess))
    return {{},
            fmt::format("'{}' does input or output, which cannot happen in a region", name),
            "store the values in an array, and print them after the region"};
  if (isOneOf({"malloc", "calloc", "realloc", "aligned_alloc", "alloca", "free", "operator_new"}))
    return {{},
            fmt::format("'{}' allocates or frees memory in each cell", name),
            "allocate before the region, or use a local array of constant size"};
  if (function->hasBody() && function->isVariadic())
    return {{}, fmt::format("'{}' takes a variable number of arguments", name), "give it a fixed list of parameters"};
  if (function->hasBody())
    return {{},
            fmt::format("'{}' is weak or has several versions, so the body that runs is chosen when the program is "
                        "linked or loaded",
                        name),
            "call an ordinary function, or call this one before the region"};
  if (const auto *why = function->getMostRecentDecl()->getAttr<clang::AnnotateAttr>(); why && why->isImplicit())
    return {
        {},
        fmt::format("the body of '{}' cannot be taken from another file, since {}", name, why->getAnnotation().str()),
        "define it in this file or in a header, or call it before the region"};
  return {{},
          fmt::format("the body of '{}' is not visible in this file, so it cannot run on the GPU", name),
          "name its file with --sources, define it in a header, or call it before the region"};
}

} // namespace

Expr Interpreter::pointerTo(const clang::FunctionDecl *function) {
  const auto [entry, added] = addresses_.try_emplace(function);
  if (added)
    functions_[entry->second = machine_.allocateConstant(function->getNameAsString(), 1, {})] = function;
  return entry->second;
}

const clang::FunctionDecl *Interpreter::calleeOf(const clang::CallExpr *e) {
  const clang::FunctionDecl *function = e->getDirectCallee();
  if (!function) {
    const auto known = isa<clang::CXXMemberCallExpr>(e) ? functions_.end() : functions_.find(evaluate(e->getCallee()));
    if (known == functions_.end())
      refuse(e, "this call goes through a pointer, so the function's body is not visible",
             "call the function by name, or pass it as a template argument or a lambda");
    return known->second;
  }
  const auto *method = dyn_cast<clang::CXXMethodDecl>(function);
  const auto *member = dyn_cast<clang::MemberExpr>(e->getCallee()->IgnoreParens());
  if (const auto *name = dyn_cast<clang::MemberExpr>(e->getCallee()->IgnoreParenImpCasts());
      name && method && method->isStatic())
    evaluateForEffects(name->getBase());
  if (isa<clang::CXXDestructorDecl>(function))
    refuse(e, "this calls a destructor inside the region", "destroy the object after the region");
  if (!method || !method->isVirtual() || (member && member->hasQualifier()))
    return function;
  const clang::CXXMethodDecl *target = method->getDevirtualizedMethod(member ? member->getBase() : e->getArg(0), false);
  if (target != method)
    refuse(e, fmt::format("'{}' is virtual, so the body that runs is not visible", method->getQualifiedNameAsString()),
           "mark it or its class final, or make the class a template parameter");
  return target;
}

Expr Interpreter::call(const clang::CallExpr *e, Expr result) {
  const clang::FunctionDecl *function = calleeOf(e);
  if (isa<clang::UserDefinedLiteral>(e) && e->getType()->isArithmeticType() && e->isEvaluatable(context_))
    return evaluateLiteral(e);
  // No valid program comes here, so whatever happens is right. As a trap, it would guard all that follows.
  if (function->getBuiltinID() == clang::Builtin::BI__builtin_unreachable ||
      (function->isInStdNamespace() && function->getNameAsString() == "unreachable"))
    return {};
  if (function->isNoReturn()) {
    machine_.trap(site(e));
    return e->getType()->isVoidType() ? Expr() : zero(Type::Pointer);
  }
  if (isOfGrids(function))
    refuse(e, "this calls on the other ranks of a grid, which a cell cannot do", "call it between the nests");
  if (const auto value = callLibrary(function, e)) {
    if (result)
      copy(result, *value, e->getType(), e);
    return *value;
  }

  llvm::ArrayRef<const clang::Expr *> arguments(e->getArgs(), e->getNumArgs());
  const auto *method = dyn_cast<clang::CXXMethodDecl>(function);
  if (method && method->isTrivial() && (method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator())) {
    const Expr from = evaluate(arguments.back());
    const auto *member = dyn_cast<clang::CXXMemberCallExpr>(e);
    const Expr to = evaluate(member ? member->getImplicitObjectArgument() : arguments.front());
    copy(to, from, e->getType(), e);
    return to;
  }
  Expr self;
  if (const auto *member = dyn_cast<clang::CXXMemberCallExpr>(e))
    self = evaluate(member->getImplicitObjectArgument());
  else if (method && isa<clang::CXXOperatorCallExpr>(e) && !method->isExplicitObjectMemberFunction())
    self = evaluate(arguments.consume_front());

  if (method && self)
    noteVectorSize(method->getParent(), self);

  const clang::QualType type = function->getReturnType();
  const bool scalar = !type->isVoidType() && !isAggregate(type);
  if (!result && !type->isVoidType())
    result = allocate(type, "", e);
  inlineCall(function, self, arguments, result, e);
  if (!scalar)
    return result;
  const Expr value = read(result, type, e);
  machine_.discard(result);
  return value;
}

void Interpreter::construct(Expr address, const clang::CXXConstructExpr *e) {
  const clang::CXXConstructorDecl *constructor = e->getConstructor();
  if (const auto *temporary =
          e->isElidable() ? dyn_cast<clang::MaterializeTemporaryExpr>(e->getArg(0)->IgnoreParens()) : nullptr)
    return initialize(address, e->getType(), temporary->getSubExpr());
  if (constructVector(address, e))
    return;
  if (e->requiresZeroInitialization())
    clear(address, e->getType(), e);
  if (constructor->isTrivial() && constructor->isDefaultConstructor())
    return;
  if (constructor->isTrivial() && constructor->isCopyOrMoveConstructor())
    return copy(address, evaluate(e->getArg(0)), e->getType(), e);

  const std::function<void(Expr, clang::QualType)> each = [&](Expr object, clang::QualType type) {
    if (type->isArrayType())
      forEachPart(type, e, [&](std::int64_t at, clang::QualType part) { each(memberAt(object, at), part); });
    else
      inlineCall(constructor, object, {e->getArgs(), e->getNumArgs()}, {}, e);
  };
  each(address, e->getType());
}

void Interpreter::inlineCall(const clang::FunctionDecl *declared, Expr self,
                             llvm::ArrayRef<const clang::Expr *> arguments, Expr result, const clang::Expr *where) {
  const clang::FunctionDecl *function = bodyOf(declared);
  if (!function || function->isVariadic()) {
    if (declared->getBuiltinID() != 0)
      refuseVectors(where);
    const Refusal why = whyNotVisible(declared);
    refuse(where, why.reason, why.remedy);
  }
  if (frames_.size() > kDeepestCalls)
    refuse(where,
           fmt::format("calls to '{}' nest more than {} deep", function->getQualifiedNameAsString(), kDeepestCalls),
           "write the recursion as a loop");
  if (arguments.size() != function->getNumParams())
    refuse(where, "this call does not match the function's parameters", "declare the function with a prototype");

  Frame callee = {function, where->getExprLoc(), {}, {}, self, result, {}, {}, {}, {}};
  for (const auto [parameter, argument] : llvm::zip(function->parameters(), arguments)) {
    const std::string name = parameter->getNameAsString();
    const Expr address = allocate(parameter->getType(), name.starts_with("_") ? "" : name, argument);
    initialize(address, parameter->getType(), argument);
    callee.variables[parameter] = address;
  }
  const std::map<const clang::Decl *, Expr> parameters = callee.variables;
  enter(std::move(callee));
  // Every branch joins all variables, so a long expression must not gather those of its calls.
  for (const auto &[parameter, address] : parameters)
    if (!isAggregate(llvm::cast<clang::ValueDecl>(parameter)->getType()))
      machine_.discard(address);
}

/// A constructor from `using Base::Base` hands its own parameters on.
void Interpreter::inheritConstructor(Expr address, const clang::CXXInheritedCtorInitExpr *e) {
  const clang::FunctionDecl *inherited = bodyOf(e->getConstructor());
  if (!inherited)
    refuse(e, whyNotVisible(e->getConstructor()).reason, "make the object before the region");
  Frame callee = {inherited, frame().call, {}, {}, address, {}, {}, {}, {}, {}};
  for (const auto [parameter, own] : llvm::zip(inherited->parameters(), frame().function->parameters()))
    callee.variables[parameter] = frame().variables.at(own);
  enter(std::move(callee));
}

void Interpreter::enter(Frame callee) {
  const clang::FunctionDecl *function = callee.function;
  const int mark = Machine::mark(); // The arguments' temporaries outlive the call, which may return one.
  inlined_.insert(function);
  frames_.push_back(std::move(callee));
  machine_.sequencing().enterBody();
  for (const clang::ParmVarDecl *parameter : function->parameters())
    noteArraySizes(parameter->getType());

  const Machine::Label end = machine_.label();
  frame().returnTo = end;
  if (const auto *constructor = dyn_cast<clang::CXXConstructorDecl>(function))
    initializeMembers(constructor);
  execute(function->getBody());
  machine_.land(end);
  machine_.sequencing().leave();
  frames_.pop_back();
  machine_.release(mark);
}

void Interpreter::initializeMembers(const clang::CXXConstructorDecl *constructor) {
  const clang::ASTRecordLayout &layout = context_.getASTRecordLayout(constructor->getParent());
  for (const clang::CXXCtorInitializer *initializer : constructor->inits()) {
    const clang::Expr *value = initializer->getInit();
    if (const clang::FieldDecl *field = initializer->getAnyMember()) {
      const auto *indirect = initializer->getIndirectMember();
      const auto at =
          indirect ? static_cast<std::int64_t>(context_.getFieldOffset(indirect) / 8) : offsetOf(field, value);
      initialize(memberAt(frame().self, at), field->getType(), value);
    } else if (initializer->isDelegatingInitializer()) {
      initialize(frame().self, value->getType(), value);
    } else if (!initializer->isBaseVirtual()) {
      const auto at = layout.getBaseClassOffset(initializer->getBaseClass()->getAsCXXRecordDecl()).getQuantity();
      initialize(memberAt(frame().self, at), value->getType(), value);
    } else {
      refuse(value, "this makes an object with a virtual base class", "make it before the region");
    }
  }
}

} // namespace systole
