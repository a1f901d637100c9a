// The Interpreter's statements.
#include "Interpreter.h"

#include "Limits.h"
#include "Outlining/Nests.h"
#include "Pragmas/Privates.h"
#include "Syntax.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/Symbolic/LoopRunner.h"

#include <llvm/Support/SaveAndRestore.h>

namespace systole {

using llvm::dyn_cast;
using llvm::isa;
using Target = llvm::SaveAndRestore<std::optional<Machine::Label>>;

static bool holdsReturn(const clang::Stmt *code) {
  return code && !isa<clang::LambdaExpr>(code) &&
         (isa<clang::ReturnStmt>(code) || llvm::any_of(code->children(), holdsReturn));
}

static bool readsOnlyVariables(const clang::Expr *e) {
  return !anyIn(e, [](const clang::Stmt *part) {
    const auto *binary = dyn_cast<clang::BinaryOperator>(part);
    const auto *name = dyn_cast<clang::DeclRefExpr>(part);
    return binary ? binary->isAssignmentOp()
           : name ? name->getDecl()->getType()->isReferenceType()
                  : !isa<clang::CastExpr, clang::ParenExpr, clang::IntegerLiteral>(part);
  });
}

/// The operands of && that compare variables, and so may be tested out of turn.
static std::vector<const clang::Expr *> comparisonsIn(const clang::Expr *test) {
  const auto *binary = dyn_cast<clang::BinaryOperator>(test->IgnoreParenImpCasts());
  if (!binary || binary->getOpcode() != clang::BO_LAnd) {
    const auto mayFault = [](const clang::Stmt *part) {
      const auto *unary = dyn_cast<clang::UnaryOperator>(part);
      const auto *operation = dyn_cast<clang::BinaryOperator>(part);
      return isa<clang::ArraySubscriptExpr, clang::CallExpr>(part) ||
             (unary && unary->getOpcode() == clang::UO_Deref) ||
             (operation && operation->isMultiplicativeOp() && operation->getOpcode() != clang::BO_Mul);
    };
    return binary && binary->isRelationalOp() && !anyIn(binary, mayFault) ? std::vector<const clang::Expr *>{binary}
                                                                          : std::vector<const clang::Expr *>{};
  }
  std::vector<const clang::Expr *> parts = comparisonsIn(binary->getLHS());
  llvm::append_range(parts, comparisonsIn(binary->getRHS()));
  return parts;
}

/// Compilers leave out the copy, which shows if the copy constructor does more than copy.
static bool isReturnedInPlace(const clang::VarDecl *variable) {
  return variable && variable->isNRVOVariable() &&
         !variable->getType().isTriviallyCopyableType(variable->getASTContext());
}

void Interpreter::executeScoped(const clang::Stmt *statement) {
  const int mark = Machine::mark();
  execute(statement);
  machine_.release(mark);
}

void Interpreter::execute(const clang::Stmt *statement) {
  if (!statement || !machine_.reachable() || isa<clang::NullStmt>(statement) || limits_.contains(statement))
    return;
  std::vector<std::pair<const clang::DeclRefExpr *, Expr>> originals;
  for (const clang::DeclRefExpr *name : privatesOf(statement, *marked_.directives))
    originals.emplace_back(name, read(addressOf(name), name->getType(), name));
  executeSerially(statement);
  for (const auto &[name, value] : originals)
    write(addressOf(name), name->getType(), value, name);
}

void Interpreter::executeSerially(const clang::Stmt *statement) {
  const int mark = Machine::mark();
  if (const auto *declarations = dyn_cast<clang::DeclStmt>(statement)) {
    for (const clang::Decl *declaration : declarations->decls())
      if (const auto *variable = dyn_cast<clang::VarDecl>(declaration))
        declare(variable);
      else if (const auto *alias = dyn_cast<clang::TypedefNameDecl>(declaration))
        noteArraySizes(alias->getUnderlyingType());
    return;
  }
  if (const auto *e = dyn_cast<clang::Expr>(statement)) {
    evaluate(e);
  } else if (const auto *block = dyn_cast<clang::CompoundStmt>(statement)) {
    executeBlock(block);
  } else if (const auto *attributed = dyn_cast<clang::AttributedStmt>(statement)) {
    execute(attributed->getSubStmt());
  } else if (const auto *label = dyn_cast<clang::LabelStmt>(statement)) {
    execute(label->getSubStmt());
  } else if (const auto *choice = dyn_cast<clang::IfStmt>(statement)) {
    execute(choice->getInit());
    execute(choice->getConditionVariableDeclStmt());
    const Expr test = choice->isConsteval() ? boolean(choice->isNegatedConsteval()) : condition(choice->getCond());
    machine_.branchBetweenStatements(
        test, [&] { executeBranch(choice->getThen(), test); }, [&] { executeBranch(choice->getElse(), test); });
  } else if (const auto *loop = dyn_cast<clang::ForStmt>(statement); loop && !loop->getConditionVariable()) {
    execute(loop->getInit());
    executeLoop(loop, loop->getCond(), [&] { execute(loop->getBody()); }, loop->getInc());
  } else if (const auto *loop = dyn_cast<clang::WhileStmt>(statement); loop && !loop->getConditionVariable()) {
    executeLoop(loop, loop->getCond(), [&] { execute(loop->getBody()); }, nullptr);
  } else if (const auto *loop = dyn_cast<clang::DoStmt>(statement);
             loop && readsOnlyVariables(loop->getCond()) && machine_.decided(condition(loop->getCond())) == true) {
    executeLoop(loop, loop->getCond(), [&] { execute(loop->getBody()); }, nullptr); // with no first trip of its own
  } else if (const auto *loop = dyn_cast<clang::DoStmt>(statement)) {
    const Machine::Label exit = machine_.label(), next = machine_.label();
    {
      const Target breaks(frame().breakTo, exit), continues(frame().continueTo, next);
      executeScoped(loop->getBody());
    }
    machine_.land(next);
    executeLoop(loop, loop->getCond(), [&] { execute(loop->getBody()); }, nullptr);
    machine_.land(exit);
  } else if (const auto *loop = dyn_cast<clang::CXXForRangeStmt>(statement)) {
    for (const clang::Stmt *setUp : std::initializer_list<const clang::Stmt *>{
             loop->getInit(), loop->getRangeStmt(), loop->getBeginStmt(), loop->getEndStmt()})
      execute(setUp);
    executeLoop(
        loop, loop->getCond(),
        [&] {
          execute(loop->getLoopVarStmt());
          execute(loop->getBody());
        },
        loop->getInc());
  } else if (const auto *cases = dyn_cast<clang::SwitchStmt>(statement)) {
    executeSwitch(cases);
  } else if (const auto *exit = dyn_cast<clang::ReturnStmt>(statement)) {
    executeReturn(exit);
  } else if (isa<clang::BreakStmt>(statement)) {
    leave(frame().breakTo, statement, "break");
  } else if (isa<clang::ContinueStmt>(statement)) {
    leave(frame().continueTo, statement, "continue");
  } else if (const auto *jump = dyn_cast<clang::GotoStmt>(statement)) {
    if (!frame().labelsAhead.contains(jump->getLabel()))
      refuse(statement, "this goto leads backwards, into a block or out of the region",
             "use a loop, if, continue, or a return from a helper function");
    machine_.jump(frame().labelsAhead.at(jump->getLabel()));
  } else {
    refuse(statement, fmt::format("this kind of statement ({}) cannot run on the GPU", statement->getStmtClassName()),
           "move it out of the region");
  }
  machine_.release(mark);
}

/// A callee's complaint about its arguments is not to be expected, and so is left to the original loop. So is a log
/// line under a flag, where the host file cannot split the callee.
void Interpreter::executeBranch(const clang::Stmt *branch, Expr test) {
  const auto *block = llvm::dyn_cast_or_null<clang::CompoundStmt>(branch);
  const auto *last = llvm::dyn_cast_or_null<clang::Expr>(block && !block->body_empty() ? block->body_back() : branch);
  const auto *call = last ? dyn_cast<clang::CallExpr>(last->IgnoreImplicit()) : nullptr;
  const bool ends = (call && call->getDirectCallee() && call->getDirectCallee()->isNoReturn()) ||
                    (last && isa<clang::CXXThrowExpr>(last->IgnoreImplicit()));
  const clang::SourceManager &sources = context_.getSourceManager();
  const bool isAside = branch && frame().function && !test.is(Op::Constant) &&
                       !sources.isInSystemHeader(branch->getBeginLoc()) &&
                       (ends ? !isData(test) : isInvariant(test) && !sources.isInMainFile(branch->getBeginLoc()));
  if (!isAside || !isForTheHost(branch))
    return executeScoped(branch);
  machine_.trap(site(branch), ends ? ""
                                   : fmt::format("'{}' comes to code that only the host can run",
                                                 frame().function->getQualifiedNameAsString()));
}

void Interpreter::executeBlock(const clang::CompoundStmt *block) {
  for (const clang::Stmt *inner : block->body())
    if (const auto *label = dyn_cast<clang::LabelStmt>(inner))
      frame().labelsAhead.insert_or_assign(label->getDecl(), machine_.label());
  for (const clang::Stmt *inner : block->body()) {
    if (const auto *label = dyn_cast<clang::LabelStmt>(inner))
      machine_.land(frame().labelsAhead.extract(label->getDecl()).mapped());
    if (!frame().labelsAhead.empty())
      declareIfSkipped(inner);
    execute(inner);
  }
}

/// A jump over a declaration still brings its variables into scope.
void Interpreter::declareIfSkipped(const clang::Stmt *statement) {
  if (const auto *declarations = dyn_cast<clang::DeclStmt>(statement); declarations && !machine_.reachable())
    for (const clang::Decl *declaration : declarations->decls())
      if (const auto *variable = dyn_cast<clang::VarDecl>(declaration))
        declare(variable);
}

void Interpreter::leave(const std::optional<Machine::Label> &target, const clang::Stmt *statement,
                        std::string_view keyword) {
  if (!target)
    refuse(statement, fmt::format("this {} leaves the region", keyword),
           "test its condition before the region, or skip cells with continue");
  machine_.jump(*target);
}

void Interpreter::executeReturn(const clang::ReturnStmt *statement) {
  if (const clang::Expr *value = statement->getRetValue(); value && frame().function) {
    if (!frame().result)
      evaluate(value);
    else if (!isReturnedInPlace(statement->getNRVOCandidate()))
      initialize(frame().result, frame().function->getReturnType(), value);
  }
  leaveFunction(statement);
}

void Interpreter::leaveFunction(const clang::Stmt *statement) {
  if (frame().hasReturned)
    machine_.write(frame().hasReturned, boolean(true), site(statement));
  leave(frame().returnTo, statement, "return");
}

/// A return can only leave a loop that is written out. From one that may not be, it sets a flag and breaks.
void Interpreter::executeLoop(const clang::Stmt *loop, const clang::Expr *test, const Machine::Action &body,
                              const clang::Expr *increment) {
  const auto needsFlag = [&] {
    const clang::QualType type = frame().function->getReturnType();
    if (!test || test->HasSideEffects(context_))
      return type->isVoidType() || type->isArithmeticType();
    return !type->isPointerOrReferenceType() && !condition(test).is(Op::Constant);
  };
  if (!frame().function || !machine_.reachable() || !holdsReturn(loop) || !needsFlag())
    return runLoop(loop, test, body, increment);
  const Expr flag = machine_.allocate("returned", 1, true);
  machine_.write(flag, boolean(false), site(loop));
  const auto bodyThatBreaks = [&] {
    const llvm::SaveAndRestore sets(frame().hasReturned, flag);
    const Target returns(frame().returnTo, frame().breakTo);
    body();
  };
  runLoop(loop, test, bodyThatBreaks, increment);
  machine_.branch(machine_.read(Type::Bool, flag, site(loop)), [&] { leaveFunction(loop); });
}

void Interpreter::runLoop(const clang::Stmt *loop, const clang::Expr *test, const Machine::Action &body,
                          const clang::Expr *increment) {
  SourceLoop source;
  source.site = site(loop);
  const std::optional<Limit> limit = limitOf(loop);
  if (limit)
    limits_.insert(limit->exit);
  source.condition = [&] {
    const int mark = Machine::mark();
    Expr holds = test ? condition(test) : boolean(true);
    if (limit && machine_.reachable()) {
      for (const clang::Stmt *declaration : limit->declarations)
        execute(declaration);
      for (const clang::Expr *ends : limit->tests)
        holds = both(holds, negate(condition(ends)));
    }
    machine_.release(mark);
    return holds;
  };
  source.iterate = [&](const Machine::Label &exit) {
    const int mark = Machine::mark();
    const Machine::Label next = machine_.label();
    const Target breaks(frame().breakTo, exit), continues(frame().continueTo, next);
    body();
    machine_.land(next);
    execute(increment);
    machine_.release(mark);
  };
  if (test && !test->HasSideEffects(context_))
    for (const clang::Expr *part : comparisonsIn(test))
      if (part != test->IgnoreParenImpCasts())
        source.bounds.emplace_back([this, part] { return condition(part); });
  LoopRunner(machine_, source).run();
}

void Interpreter::executeSwitch(const clang::SwitchStmt *statement) {
  execute(statement->getInit());
  execute(statement->getConditionVariableDeclStmt());
  const Expr value = evaluate(statement->getCond());
  const Machine::Label exit = machine_.label();
  const Target breaks(frame().breakTo, exit);

  // Jump to each case in turn; each lands where its label stands, joining what falls through.
  std::vector<const clang::SwitchCase *> cases;
  for (const clang::SwitchCase *one = statement->getSwitchCaseList(); one; one = one->getNextSwitchCase())
    cases.insert(cases.begin(), one);
  std::map<const clang::SwitchCase *, Machine::Label> labels;
  for (const clang::SwitchCase *one : cases)
    labels.emplace(one, machine_.label());
  const Machine::Label *otherwise = &exit;
  for (const clang::SwitchCase *one : cases) {
    const auto *numbered = dyn_cast<clang::CaseStmt>(one);
    const auto bound = [&](const clang::Expr *e) { return convert(value.type(), evaluate(e)); };
    if (!numbered)
      otherwise = &labels.at(one);
    else if (numbered->getRHS())
      machine_.jumpIf(both(lessEqual(bound(numbered->getLHS()), value), lessEqual(value, bound(numbered->getRHS()))),
                      labels.at(one));
    else
      machine_.jumpIf(equal(value, bound(numbered->getLHS())), labels.at(one));
  }
  machine_.jump(*otherwise);

  const clang::Stmt *body = statement->getBody();
  const auto *block = dyn_cast<clang::CompoundStmt>(body);
  for (const clang::Stmt *inner :
       block ? llvm::ArrayRef<const clang::Stmt *>(block->body_begin(), block->size()) : body) {
    for (; isa<clang::SwitchCase>(inner); inner = llvm::cast<clang::SwitchCase>(inner)->getSubStmt()) {
      Machine::Label label = labels.extract(llvm::cast<clang::SwitchCase>(inner)).mapped();
      label.jumps = SIZE_MAX; // Other cases' jumps have left, so the path stays as joined.
      machine_.land(label);
    }
    declareIfSkipped(inner);
    execute(inner);
  }
  if (!labels.empty())
    refuse(statement, "this switch has a case label inside another statement",
           "put each label directly in the switch's block");
  machine_.land(exit);
}

void Interpreter::declare(const clang::VarDecl *variable) {
  const clang::QualType type = variable->getType();
  const clang::Expr *initializer = variable->getInit();
  if (variable->hasAttr<clang::CleanupAttr>())
    refuse(variable->getLocation(),
           fmt::format("'{}' has a cleanup function, which a kernel does not run", variable->getNameAsString()),
           "call that function yourself, or declare the variable before the region");
  if (variable->isStaticLocal() && context_.getLangOpts().CPlusPlus &&
      (needsDestroying(type) ||
       (initializer && !variable->hasConstantInitialization() &&
        !initializer->isConstantInitializer(context_, type->isReferenceType()) && !constant(variable, nullptr))))
    refuse(
        variable->getLocation(),
        fmt::format("'{}' is static, and is set up when the program first comes this way", variable->getNameAsString()),
        "make it constexpr, or declare it before the region");
  // What a constexpr variable calls may tell that it runs at compile time.
  const bool isFolded =
      type->isArrayType() || (variable->isUsableInConstantExpressions(context_) &&
                              anyIn(initializer, llvm::IsaPred<clang::CallExpr, clang::CXXConstructExpr>));
  if (!variable->hasLocalStorage() || (isFolded && !isReturnedInPlace(variable) && constant(variable, nullptr)))
    return;
  const clang::Stmt *where = initializer ? initializer : marked_.statements.front();
  if (const auto *array = context_.getAsVariableArrayType(type))
    where = array->getSizeExpr();
  noteArraySizes(type);
  if (const Expr buffer = localArrayFor(variable)) {
    frame().variables[variable] = buffer;
    return;
  }
  const std::string name = variable->getNameAsString();
  const Expr own = allocate(type, name.starts_with("_") ? "" : name, where);
  const Expr address = isReturnedInPlace(variable) && frame().result ? frame().result : own;
  frame().variables[variable] = address;
  if (initializer)
    initialize(address, type, initializer);
  if (const auto *decomposition = dyn_cast<clang::DecompositionDecl>(variable))
    for (const clang::BindingDecl *binding : decomposition->bindings()) {
      if (const clang::VarDecl *holder = binding->getHoldingVar())
        declare(holder);
      frame().variables[binding] = evaluate(binding->getBinding());
    }
}

} // namespace systole
