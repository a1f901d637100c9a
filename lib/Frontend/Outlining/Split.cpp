#include "Split.h"

#include "Callees.h"
#include "HostCalls.h"
#include "Liveness.h"
#include "LoopContexts.h"
#include "Remarks.h"
#include "Splitter.h"
#include "Syntax.h"
#include "Uses.h"
#include "systole/Symbolic/Oversized.h"

namespace systole {

using clang::SourceLocation;
using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

Split Splitter::run() {
  if (mark_.isHostOnly)
    llvm::for_each(whole_.statements, [&](const Stmt *statement) { keepWhole(statement); });
  else if (mark_.isCallee)
    placeCallee();
  else if (onHost_.empty())
    translateWholeOrInParts();
  else
    placeAll(whole_.statements);
  if (!split_.isWhole) {
    confineOpenMp();
    if (!mark_.isCallee)
      checkScratch();
    if (!mark_.isCallee && !hasCallees())
      spareUnreachableArrays();
    describeHostCode(split_, inEveryStep_, sources_);
  }
  return std::move(split_);
}

void Splitter::translateWholeOrInParts() {
  try {
    split_ = {{{mark_.begin, mark_.end, maker_.translate(whole_, {})}}, {}, {}, true};
  } catch (const Oversized &) {
    throw;
  } catch (const Refusal &refusal) {
    if (isAboutAClause(refusal) || !maySplit())
      throw;
    // If the interpreter takes them all, a later stage has refused.
    if (llvm::all_of(whole_.statements, [&](const Stmt *s) { return !refusalOf(s); }) && !suspect(whole_.statements))
      throw;
    placeAll(whole_.statements);
    if (split_.runs.empty() && !hasCallees())
      throw;
  }
}

bool Splitter::isAboutAClause(const Refusal &refusal) const {
  const SourceLocation site = SourceLocation::getFromRawEncoding(refusal.site.token);
  return refusal.site && sources_.isPointWithin(site, mark_.directive->begin.getLocWithOffset(1), mark_.directive->end);
}

bool Splitter::maySplit() const {
  const auto *block = dyn_cast<clang::CompoundStmt>(whole_.ancestors.back());
  const bool endsItsBlock = !block || block->body_back() == whole_.statements.back();
  const auto outlives = [&](const clang::VarDecl *variable) {
    return isLiveAfter(variable, whole_) ||
           (!endsItsBlock && variable->hasLocalStorage() && mayBeReachedUnnamed(variable));
  };
  return llvm::none_of(whole_.statements, [&](const Stmt *statement) {
    return jumpInto(statement, whole_) || llvm::any_of(variablesOf(statement), outlives);
  });
}

Marked Splitter::markedFor(Statements statements) const {
  return {whole_.function, &directives_, std::move(statements), ancestors_, true};
}

const Refusal *Splitter::refusalOf(const Stmt *statement) {
  const auto [entry, isNew] = trials_.try_emplace(statement);
  if (isNew) {
    Marked marked = markedFor({statement});
    if (isa<clang::DeclStmt>(statement)) // in a block, so that its variables end with it
      marked.statements = {clang::CompoundStmt::Create(context_, const_cast<Stmt *>(statement), {},
                                                       statement->getBeginLoc(), statement->getEndLoc())};
    try {
      entry->second.region = maker_.interpret(marked);
    } catch (const Oversized &) {
      throw;
    } catch (const Refusal &refusal) {
      entry->second.refusal = refusal;
    }
  }
  return entry->second.region ? nullptr : &entry->second.refusal;
}

bool Splitter::holdsNest(const Stmt *statement) {
  const auto isLoop = [](const Statement &s) { return std::holds_alternative<Loop>(s); };
  return nests_.holdsNest(statement) || (!isa<clang::DeclStmt>(statement) && !refusalOf(statement) &&
                                         llvm::any_of(trials_.at(statement).region->statements, isLoop));
}

bool Splitter::keepsOccasionalNestApart(const Statements &statements) {
  const bool isBlock = statements.size() == 1 && isa<clang::CompoundStmt>(statements[0]);
  const Statements all = isBlock ? innerStatementsOf(statements[0]) : statements;
  const auto rare = llvm::find_if(all, [&](const Stmt *statement) { return isOccasionalNest(statement); });
  if (rare == all.end() || llvm::count_if(all, [&](const Stmt *statement) { return nests_.holdsNest(statement); }) < 2)
    return false;
  keepOnHost(isBlock ? statements[0] : *rare);
  return true;
}

bool Splitter::isOccasionalNest(const Stmt *statement) {
  const auto *choice = dyn_cast<clang::IfStmt>(statement);
  const auto isLongPeriod = [&](const Stmt *part) {
    constexpr int kLongestTurn = 4; // `t % 2` takes turns between buffers or colours.
    const auto *binary = dyn_cast<clang::BinaryOperator>(part);
    if (!binary || binary->getOpcode() != clang::BO_Rem || binary->isValueDependent())
      return false;
    const auto period = binary->getRHS()->getIntegerConstantExpr(context_);
    return !period || *period > kLongestTurn;
  };
  return choice && !choice->getElse() && !choice->getInit() && choice->getBeginLoc().isFileID() &&
         anyIn(choice->getCond(), isLongPeriod) && effectsOf(choice->getCond(), context_).empty() &&
         nests_.isAroundNests(choice, innerStatementsOf(choice));
}

void Splitter::keepOnHost(const Stmt *statement) { onHost_.insert(statement->getBeginLoc()); }

bool Splitter::isKeptOnHost(const Stmt *statement) const { return onHost_.contains(statement->getBeginLoc()); }

void Splitter::placeAll(const Statements &statements) {
  Statements run;
  for (const Stmt *statement : statements) {
    // In a callee, no steps merge, and the host is likely to use such an array next.
    if (mark_.isCallee && isBookkeeping(statement, context_) && rangeOf(statement).isValid()) {
      placeRun(std::exchange(run, {}));
      keepWhole(statement);
      continue;
    }
    if (!isKeptOnHost(statement) && !isa<clang::LabelStmt>(statement) && rangeOf(statement).isValid() &&
        !refusalOf(statement)) {
      run.push_back(statement);
      continue;
    }
    placeRun(std::exchange(run, {}));
    placeOnHost(statement);
    keepOnHost(statement);
  }
  placeRun(run);
}

void Splitter::placeRun(const Statements &statements) {
  if (llvm::none_of(statements, [&](const Stmt *statement) { return holdsNest(statement); }))
    return static_cast<void>(llvm::for_each(statements, [&](const Stmt *statement) { keepWhole(statement); }));
  if (ancestors_.size() > whole_.ancestors.size() && keepsOccasionalNestApart(statements))
    return placeAll(statements);
  Marked marked = markedFor(statements);
  std::vector<Hoist> hoists;
  std::vector<const clang::VarDecl *> hoisted;
  for (const Stmt *statement : llvm::reverse(statements)) {
    const auto variables = variablesOf(statement);
    const bool outlives =
        llvm::any_of(variables, [&](auto *v) { return isLiveAfter(v, marked) || !v->hasLocalStorage(); });
    if (!isa<clang::DeclStmt>(statement) || (!variables.empty() && !outlives))
      continue;
    const std::optional<Hoist> hoist = hoistOf(statement, statements, mark_.pattern != nullptr, context_);
    if (!hoist) {
      keepOnHost(statement);
      return placeAll(statements);
    }
    hoists.push_back(*hoist);
    hoisted.insert(hoisted.end(), variables.begin(), variables.end());
  }
  if (!hoisted.empty())
    marked = {whole_.function, &directives_, {withAssignmentsTo(hoisted, statements, context_)}, ancestors_, true,
              hoisted,         statements};
  try {
    const std::optional<LoopContext> loop =
        ancestors_.size() > whole_.ancestors.size()
            ? loopContextOf(marked, statements, maker_, [&](const Stmt *other) { return nests_.holdsNest(other); })
            : std::nullopt;
    split_.runs.push_back(
        {startOf(statements.front()), endOf(statements.back(), context_), maker_.translate(marked, loop), hoists});
  } catch (const Refusal &refusal) {
    if (isAboutAClause(refusal) || !suspect(statements))
      throw;
    placeAll(statements);
  }
}

bool Splitter::suspect(const Statements &statements) {
  const size_t before = onHost_.size();
  for (const Stmt *statement : statements)
    suspectControl(statement);
  if (onHost_.size() == before)
    for (const Stmt *statement : statements)
      if (isa<clang::CompoundStmt>(statement) ? statements.size() == 1 : !holdsNest(statement) && statements.size() > 1)
        keepOnHost(statement);
  // What another file's functions do could always stay on the host.
  for (const Stmt *statement : onHost_.size() == before ? statements : Statements{})
    if (nests_.holdsNest(statement) && !ownNests_.holdsNest(statement))
      keepOnHost(statement);
  return onHost_.size() > before;
}

bool Splitter::suspectControl(const Stmt *code) {
  const bool isAroundNests = nests_.isAroundNests(code, innerStatementsOf(code));
  if (isLoop(code) && (!isAroundNests || nests_.isOverCells(code)))
    return false;
  bool suspected = isAroundNests && (isa<clang::IfStmt, clang::SwitchStmt>(code) ||
                                     (isLoop(code) && (!isCounted(code) || nests_.isOverLevels(code))));
  if (!nests_.holdsNest(code)) // The interpreter takes a failed assertion for something to rule out before the call.
    suspected = mayLeave(code);
  else
    for (const Stmt *inner : innerStatementsOf(code))
      suspected |= suspectControl(inner);
  if (suspected)
    keepOnHost(code);
  return suspected;
}

bool Splitter::mayLeave(const Stmt *code) const {
  return !isLoop(code) &&
         (mayAbort(code) || anyIn(code, llvm::IsaPred<clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt>));
}

bool Splitter::mayAbort(const Stmt *code, int depth) const {
  constexpr int kDeepest = 3;
  return anyIn(code, [&](const Stmt *part) {
    const auto *call = dyn_cast<clang::CallExpr>(part);
    const clang::FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
    const clang::FunctionDecl *body = callee && depth < kDeepest ? bodyOf(callee) : nullptr;
    return isa<clang::CXXThrowExpr>(part) || (callee && callee->isNoReturn()) ||
           (body && !sources_.isInSystemHeader(body->getLocation()) && mayAbort(body->getBody(), depth + 1));
  });
}

void Splitter::placeOnHost(const Stmt *statement) {
  if (!nests_.holdsNest(statement) || guardingCallIn(statement, context_))
    return keepWhole(statement);
  const Statements inner = innerStatementsOf(statement);
  const auto needsHost = [&](const Stmt *body) {
    return anyIn(body, [&](const Stmt *part) { return nests_.needsHost(part); });
  };
  const bool mayOpen = nests_.isAroundNests(statement, inner) && rangeOf(statement).isValid() &&
                       (!isLoop(statement) ||
                        (!nests_.isOverCells(statement) && (!isCounted(statement) || isKeptOnHost(statement) ||
                                                            needsHost(statement) || reachesLoopOverLevels(statement))));
  if (!mayOpen && !isLoop(statement) && !isa<clang::IfStmt, clang::SwitchStmt>(statement) && placeCalls(statement))
    return;
  if (!mayOpen && !ownNests_.holdsNest(statement)) {
    warnOfLoopsOnTheHost(split_, statement, refusalOf(statement), sources_);
    std::erase_if(split_.hostCode, [&](const HostCode &host) {
      return sources_.isPointWithin(host.begin, startOf(statement), endOf(statement, context_));
    });
    return keepWhole(statement);
  }
  if (!mayOpen)
    throw refusalOf(statement) ? withRemedyForCall(*refusalOf(statement), statement) : inAMacro(statement);
  if (isLoop(statement) || isa<clang::IfStmt, clang::SwitchStmt>(statement))
    explain(split_, statement, isLoop(statement) ? "the loop, with its arrays kept on the GPU" : "the branch",
            sources_);
  noteHeader(statement, inner);
  ancestors_.push_back(statement);
  if (const auto *block = dyn_cast<clang::CompoundStmt>(statement)) {
    placeAll(inner);
    noteVariablesOf(block);
  } else
    llvm::for_each(inner, [&](const Stmt *body) { placeAll({body}); });
  ancestors_.pop_back();
}

void Splitter::checkScratch() const {
  for (const Request<std::string> &name : mark_.directive->requests.scratch)
    if (llvm::none_of(whole_.statements, [&](const Stmt *statement) { return mentions(statement, name.value); }))
      throw Refusal{name.clause, fmt::format("'{}' is not an array that this region writes", name.value),
                    "name only those in scratch()"};
}

bool Splitter::isInARun(SourceLocation location) const {
  return llvm::any_of(split_.runs, [&](const Run &run) {
    return sources_.isPointWithin(sources_.getExpansionLoc(location), run.begin, run.end);
  });
}

clang::CharSourceRange Splitter::rangeOf(const Stmt *code) const { return ownTextOf(code, context_); }

SourceLocation Splitter::startOf(const Stmt *statement) const {
  const SourceLocation begin = sources_.getExpansionLoc(statement->getBeginLoc());
  return statement == whole_.statements.front() ? mark_.begin : withLoopPragmas(begin, directives_, context_);
}

Refusal Splitter::inAMacro(const Stmt *code) const {
  return {siteOf(code->getBeginLoc(), sources_),
          "this is part of a macro or of another file, where nests and host statements cannot be parted",
          "write it out here, or put the pragma on each nest"};
}

std::vector<Split> split(const Mark &mark, const std::vector<Mark> &marks, const std::vector<Directive> &directives,
                         const RegionMaker &maker) {
  // Instantiations share one text, so what any of them leaves on the host, all must. A dry run finds that out.
  const RegionMaker dryRunner = {maker.interpret, [&](const Marked &marked, const std::optional<LoopContext> &) {
                                   maker.interpret(marked);
                                   return TranslatedInstance{marked, {}, {}};
                                 }};
  Splitter::Places onHost;
  for (const Marked &marked : mark.instances)
    if (mark.instances.size() > 1)
      Splitter(mark, marked, marks, directives, dryRunner, onHost).run();
  std::vector<Split> splits;
  splits.reserve(mark.instances.size());
  for (const Marked &marked : mark.instances)
    splits.push_back(Splitter(mark, marked, marks, directives, maker, onHost).run());
  return splits;
}

} // namespace systole
