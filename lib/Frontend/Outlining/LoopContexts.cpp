#include "LoopContexts.h"

#include "HostCalls.h"
#include "Syntax.h"

namespace systole {
namespace {

using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

/// The part of a statement that runs whenever it is reached: of `if (t % 10 == 0 && e < limit)`, just `t % 10 == 0`.
const Stmt *certainPartOf(const Stmt *statement) {
  const auto *choice = dyn_cast<clang::IfStmt>(statement);
  if (!choice || !choice->getCond())
    return statement;
  const clang::Expr *test = choice->getCond()->IgnoreParenImpCasts();
  for (const clang::BinaryOperator *both; (both = dyn_cast<clang::BinaryOperator>(test)) && both->isLogicalOp();)
    test = both->getLHS()->IgnoreParenImpCasts();
  return test;
}

class ContextFinder {
public:
  ContextFinder(const Marked &run, const RegionMaker &maker) : run_(run), maker_(maker) {}

  /// False if each iteration runs this, and it may touch any array.
  bool add(const std::vector<const Stmt *> &statements, const std::vector<const Stmt *> &ancestors) {
    std::vector<const Stmt *> plain;
    for (const Stmt *statement : statements) {
      if (const auto *block = dyn_cast<clang::CompoundStmt>(statement)) {
        note(std::exchange(plain, {}), ancestors);
        if (!addInside(block, ancestors))
          return false;
        continue;
      }
      certain_.push_back(certainPartOf(statement));
      if (alwaysMovesAll(certain_.back(), run_.function->getASTContext()))
        return false;
      // `float *old = u; u = v; v = old;` is understood only as a whole.
      plain.push_back(statement);
      if (!assignmentsOf(plain, ancestors)) {
        plain.pop_back();
        note(std::exchange(plain, {}), ancestors);
      }
    }
    note(plain, ancestors);
    return true;
  }

  LoopContext finish(const Stmt *loop) {
    context_.site = siteOf(loop->getBeginLoc(), run_.function->getASTContext().getSourceManager());
    for (const LiveOut &liveOut : maker_.interpret(run_).liveOuts)
      context_.readsResults |= liveOut.value->loads && !isLeftAlone(liveOut.address);
    return context_;
  }

private:
  bool addInside(const clang::CompoundStmt *block, std::vector<const Stmt *> ancestors) {
    ancestors.push_back(block);
    return add(innerStatementsOf(block), ancestors);
  }

  std::optional<std::vector<LiveOut>> assignmentsOf(const std::vector<const Stmt *> &statements,
                                                    const std::vector<const Stmt *> &ancestors) const {
    Marked marked = {run_.function, run_.directives, statements, ancestors, true};
    if (llvm::any_of(statements, llvm::IsaPred<clang::DeclStmt>)) // in a block, so that its variables end with it
      marked.statements = {clang::CompoundStmt::Create(
          run_.function->getASTContext(), {const_cast<Stmt **>(statements.data()), statements.size()}, {},
          statements.front()->getBeginLoc(), statements.back()->getEndLoc())};
    try {
      return maker_.interpret(marked).liveOuts;
    } catch (const Refusal &) {
      return std::nullopt;
    }
  }

  void note(const std::vector<const Stmt *> &statements, const std::vector<const Stmt *> &ancestors) {
    if (const auto assignments = statements.empty() ? std::nullopt : assignmentsOf(statements, ancestors))
      context_.assignments.push_back(*assignments);
  }

  /// Whether a result goes to a plain variable that most iterations do not look at.
  bool isLeftAlone(Expr address) const {
    llvm::StringRef name = address[0]->text;
    return address[0].is(Op::Param) && name.consume_front("&") &&
           llvm::none_of(certain_, [&](const Stmt *code) { return mentions(code, name.str()); });
  }

  const Marked &run_;
  const RegionMaker &maker_;
  std::vector<const Stmt *> certain_;
  LoopContext context_;
};

} // namespace

std::optional<LoopContext> loopContextOf(const Marked &run, const std::vector<const Stmt *> &statements,
                                         const RegionMaker &maker, const std::function<bool(const Stmt *)> &holdsNest) {
  std::vector<const Stmt *> around = run.ancestors, before, after;
  const Stmt *first = statements.front(), *last = statements.back();
  for (; around.size() > 1 && isa<clang::CompoundStmt>(around.back()); around.pop_back()) {
    const auto *block = llvm::cast<clang::CompoundStmt>(around.back());
    before.insert(before.begin(), block->body_begin(), llvm::find(block->body(), first));
    after.insert(after.end(), llvm::find(block->body(), last) + 1, block->body_end());
    first = last = block;
  }
  std::vector<const Stmt *> head;
  if (const auto *loop = dyn_cast<clang::ForStmt>(around.back()))
    head = {loop->getInc(), loop->getCond()};
  else if (const auto *loop = dyn_cast<clang::WhileStmt>(around.back()))
    head = {loop->getCond()};
  else if (const auto *loop = dyn_cast<clang::DoStmt>(around.back()))
    head = {loop->getCond()};
  else
    return std::nullopt;
  std::erase(head, nullptr);

  const auto isOtherRun = [&](const Stmt *statement) { return !isa<clang::IfStmt>(statement) && holdsNest(statement); };
  ContextFinder finder(run, maker);
  if (llvm::any_of(before, isOtherRun))
    return std::nullopt;
  const auto prevented = [&](const char *why) {
    return LoopContext{
        siteOf(around.back()->getBeginLoc(), run.function->getASTContext().getSourceManager()), {}, false, false, why};
  };
  const auto exchanges = [&](const Stmt *statement) {
    return effectsOf(certainPartOf(statement), run.function->getASTContext()).exchanges;
  };
  if (const auto other = llvm::find_if(after, isOtherRun); other != after.end())
    return prevented(std::any_of(after.begin(), other, exchanges)
                         ? "an exchange lies between its nests; make all exchanges at the start of a step"
                         : "a statement on the host, such as a break, lies between its nests");
  if (!finder.add(after, run.ancestors) || !finder.add(head, around) || !finder.add(before, run.ancestors))
    return prevented("in every step, a statement on the host may use any array");
  LoopContext context = finder.finish(around.back());
  context.exchanges = llvm::any_of(before, exchanges) || llvm::any_of(after, exchanges);
  return context;
}

} // namespace systole
