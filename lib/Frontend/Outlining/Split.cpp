#include "Split.h"

#include "Callees.h"
#include "Escapes.h"
#include "Files.h"
#include "HostCalls.h"
#include "Liveness.h"
#include "Lookup.h"
#include "LoopContexts.h"
#include "Nests.h"
#include "Pragmas/DataPragmas.h"
#include "Remarks.h"
#include "Syntax.h"
#include "Teams.h"
#include "Uses.h"
#include "systole/Symbolic/Oversized.h"

namespace systole {
namespace {

using clang::SourceLocation;
using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;
using Statements = std::vector<const Stmt *>;
using Places = std::set<SourceLocation>;

/// The statements that a block, a branch or a loop holds. Nothing for what cannot be taken apart.
Statements innerStatementsOf(const Stmt *code) {
  Statements inner;
  if (const auto *choice = dyn_cast<clang::IfStmt>(code))
    inner = {choice->getThen(), choice->getElse()};
  else if (isa<clang::CompoundStmt, clang::CXXTryStmt>(code))
    inner.assign(code->child_begin(), code->child_end());
  else if (const auto *loop = dyn_cast<clang::DoStmt>(code))
    inner = {loop->getBody()};
  else if (isa<clang::ForStmt, clang::WhileStmt, clang::CXXForRangeStmt, clang::SwitchStmt, clang::SwitchCase,
               clang::LabelStmt, clang::AttributedStmt, clang::CXXCatchStmt>(code))
    for (const Stmt *child : code->children())
      inner = {child};
  std::erase(inner, nullptr);
  return inner;
}

class Splitter {
public:
  Splitter(const Mark &mark, const Marked &marked, const std::vector<Mark> &marks,
           const std::vector<Directive> &directives, const RegionMaker &maker, Places &onHost)
      : mark_(mark), whole_(marked), directives_(directives), maker_(maker), onHost_(onHost),
        context_(marked.function->getASTContext()), sources_(context_.getSourceManager()), marks_(marks),
        nests_(marks, mark), ownNests_(marks, mark, false), ancestors_(marked.ancestors) {}

  Split run() {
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

private:
  void translateWholeOrInParts() {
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

  /// That run nests.
  bool hasCallees() const {
    return std::ranges::any_of(split_.hostCode, [](const HostCode &host) { return host.offersScope && !host.unsplit; });
  }

  /// That of the callee, if its own file would split it.
  std::string markerFor(const clang::CallExpr *call, const Stmt *statement) {
    const clang::FunctionDecl *function = call && call->getDirectCallee() ? bodyOf(call->getDirectCallee()) : nullptr;
    return function && isImported(function->getLocation(), sources_) &&
                   (refusalOf(statement) || nests_.needsHost(call) || reachesLoopOverLevels(call))
               ? markerOf(function, mark_.directive->requests)
               : "";
  }

  void placeCallee() {
    placeAll(whole_.statements);
    noteVariablesOf(llvm::cast<clang::CompoundStmt>(whole_.ancestors.back()));
    for (const clang::ParmVarDecl *parameter : whole_.function->parameters())
      if (const HostEffects ending = effectsOfEnding(parameter, context_);
          !ending.empty() && mayHoldElements(parameter->getType()))
        split_.hostCode.push_back({mark_.begin, mark_.begin, HostCode::Variable,
                                   parameter->getIdentifier() ? ending : HostEffects{.isUnknown = true}});
  }

  static bool mayHoldElements(clang::QualType type) {
    const clang::RecordDecl *record = type->getAsRecordDecl();
    const auto *derived = llvm::dyn_cast_or_null<clang::CXXRecordDecl>(record);
    return type->isArrayType() || needsDestroying(type) || (derived && derived->getNumBases() > 0) ||
           (record && llvm::any_of(record->fields(),
                                   [](const clang::FieldDecl *field) { return mayHoldElements(field->getType()); }));
  }

  /// Has the callee split too, if the statement comes down to calls that allow that.
  bool placeCalls(const Stmt *code) {
    const auto *e = dyn_cast<clang::Expr>(code);
    if (const auto *list = e ? dyn_cast<clang::BinaryOperator>(e->IgnoreImplicit()->IgnoreParens()) : nullptr;
        list && list->isCommaOp())
      return placeCalls(list->getLHS()) && placeCalls(list->getRHS());
    if (!nests_.holdsNest(code) || guardingCallIn(code, context_)) {
      note(code, HostCode::Expression, effectsOf(code, context_));
      return true;
    }
    const clang::CallExpr *call = soleCallIn(code);
    if (call && call->getDirectCallee() && guardsItsEffects(bodyOf(call->getDirectCallee())))
      return false; // Other callers count on it to run no region.
    const std::optional<Mark> callee = call ? markOfCallee(call, mark_, marks_) : std::nullopt;
    const std::string marker = markerFor(call, code);
    if ((!callee && marker.empty()) || rangeOf(call).isInvalid() ||
        llvm::any_of(call->children(), [&](const Stmt *part) { return nests_.holdsNest(part); }))
      return false;
    const HostEffects effects = effectsOfArguments(call, context_);
    if (effects.isUnknown || effects.exchanges ||
        (callee && jumpInto(callee->instances[0].ancestors[0], callee->instances[0])))
      return false;
    split_.hostCode.push_back(
        {rangeOf(call).getBegin(), rangeOf(call).getEnd(), HostCode::Expression, effects, true, call, marker});
    if (callee)
      split_.callees.emplace_back(*callee).isInEveryStep = isInEveryStep(code);
    return true;
  }

  /// Leaves it to a function without nests to tell of its own effects, if it has tests around them.
  void splitGuardingCall(HostCode &host) {
    const clang::CallExpr *call =
        host.effects.movesAll() && !mark_.pattern ? guardingCallIn(host.code, context_) : nullptr;
    if (!call)
      return;
    const clang::FunctionDecl *function = bodyOf(call->getDirectCallee());
    if (isImported(function->getLocation(), sources_)) {
      host.marker = hostMarkerOf(function);
      host.offersScope = !host.marker.empty();
    } else if (std::optional<Mark> callee = markOfCallee(call, mark_, marks_)) {
      callee->isHostOnly = true;
      host.offersScope = canSplit(*callee);
      if (host.offersScope)
        split_.callees.push_back(*callee);
    }
    if (host.offersScope)
      host.unsplit = std::exchange(host.effects, effectsAround(call, host.code, context_));
  }

  bool canSplit(const Mark &callee) const try {
    Places onHost;
    Splitter trial(callee, callee.instances[0], marks_, directives_, maker_, onHost);
    trial.depth_ = depth_ + 1;
    constexpr int kDeepest = 6; // It may be recursive.
    if (depth_ < kDeepest)
      trial.run();
    return depth_ < kDeepest;
  } catch (const Refusal &) {
    return false;
  }

  /// A statement that names none of the ways to the regions' arrays cannot touch them, whatever it calls.
  void spareUnreachableArrays() {
    std::set<const clang::VarDecl *> roots;
    for (const Run &run : split_.runs)
      for (const Expr argument : run.translated.launcher.arguments) {
        llvm::StringRef name = argument->text;
        name.consume_front("&");
        const auto *variable = llvm::dyn_cast_or_null<clang::VarDecl>(lookUp(run.translated.marked, name));
        if (argument.type() == Type::Pointer && !variable)
          return;
        if (argument.type() == Type::Pointer && !variable->getType()->isArithmeticType())
          roots.insert(variable);
      }
    const auto ways = onlyWaysTo(roots, whole_);
    std::erase_if(split_.hostCode, [&](const HostCode &host) {
      return ways && host.code && !anyIn(host.code, [&](const Stmt *part) {
               const auto *name = dyn_cast<clang::DeclRefExpr>(part);
               return name && ways->contains(name->getDecl());
             });
    });
  }

  bool isAboutAClause(const Refusal &refusal) const {
    const SourceLocation site = SourceLocation::getFromRawEncoding(refusal.site.token);
    return refusal.site &&
           sources_.isPointWithin(site, mark_.directive->begin.getLocWithOffset(1), mark_.directive->end);
  }

  /// The host file puts the statements in a block, which cannot be jumped into and whose names end with it.
  bool maySplit() const {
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

  Marked markedFor(Statements statements) const {
    return {whole_.function, &directives_, std::move(statements), ancestors_, true};
  }

  /// Null if the interpreter takes the statement by itself.
  const Refusal *refusalOf(const Stmt *statement) {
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

  bool holdsNest(const Stmt *statement) {
    const auto isLoop = [](const Statement &s) { return std::holds_alternative<Loop>(s); };
    return nests_.holdsNest(statement) || (!isa<clang::DeclStmt>(statement) && !refusalOf(statement) &&
                                           llvm::any_of(trials_.at(statement).region->statements, isLoop));
  }

  /// `if (t % 50 == 0) { ... }` around a norm. As a region of its own, it leaves the steps in between free to merge.
  bool keepsOccasionalNestApart(const Statements &statements) {
    const bool isBlock = statements.size() == 1 && isa<clang::CompoundStmt>(statements[0]);
    const Statements all = isBlock ? innerStatementsOf(statements[0]) : statements;
    const auto rare = llvm::find_if(all, [&](const Stmt *statement) { return isOccasionalNest(statement); });
    if (rare == all.end() ||
        llvm::count_if(all, [&](const Stmt *statement) { return nests_.holdsNest(statement); }) < 2)
      return false;
    keepOnHost(isBlock ? statements[0] : *rare);
    return true;
  }

  bool isOccasionalNest(const Stmt *statement) {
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

  void keepOnHost(const Stmt *statement) { onHost_.insert(statement->getBeginLoc()); }
  bool isKeptOnHost(const Stmt *statement) const { return onHost_.contains(statement->getBeginLoc()); }

  void placeAll(const Statements &statements) {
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

  void placeRun(const Statements &statements) {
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

  /// After a run has been refused, keeps on the host what the data may decide, or failing that all but the nests.
  bool suspect(const Statements &statements) {
    const size_t before = onHost_.size();
    for (const Stmt *statement : statements)
      suspectControl(statement);
    if (onHost_.size() == before)
      for (const Stmt *statement : statements)
        if (isa<clang::CompoundStmt>(statement) ? statements.size() == 1
                                                : !holdsNest(statement) && statements.size() > 1)
          keepOnHost(statement);
    // What another file's functions do could always stay on the host.
    for (const Stmt *statement : onHost_.size() == before ? statements : Statements{})
      if (nests_.holdsNest(statement) && !ownNests_.holdsNest(statement))
        keepOnHost(statement);
    return onHost_.size() > before;
  }

  bool suspectControl(const Stmt *code) {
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

  bool mayLeave(const Stmt *code) const {
    return !isLoop(code) &&
           (mayAbort(code) || anyIn(code, llvm::IsaPred<clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt>));
  }

  bool mayAbort(const Stmt *code, int depth = 0) const {
    constexpr int kDeepest = 3;
    return anyIn(code, [&](const Stmt *part) {
      const auto *call = dyn_cast<clang::CallExpr>(part);
      const clang::FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
      const clang::FunctionDecl *body = callee && depth < kDeepest ? bodyOf(callee) : nullptr;
      return isa<clang::CXXThrowExpr>(part) || (callee && callee->isNoReturn()) ||
             (body && !sources_.isInSystemHeader(body->getLocation()) && mayAbort(body->getBody(), depth + 1));
    });
  }

  void placeOnHost(const Stmt *statement) {
    if (!nests_.holdsNest(statement) || guardingCallIn(statement, context_))
      return keepWhole(statement);
    const Statements inner = innerStatementsOf(statement);
    const auto needsHost = [&](const Stmt *body) {
      return anyIn(body, [&](const Stmt *part) { return nests_.needsHost(part); });
    };
    const bool mayOpen = nests_.isAroundNests(statement, inner) && rangeOf(statement).isValid() &&
                         (!isLoop(statement) || (!nests_.isOverCells(statement) &&
                                                 (!isCounted(statement) || isKeptOnHost(statement) ||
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

  /// As for `sums[t] = step(u)`, whose callee could be split if the call stood alone.
  Refusal withRemedyForCall(Refusal refusal, const Stmt *statement) {
    const auto *e = dyn_cast<clang::Expr>(statement);
    anyIn(e && !e->getType()->isRecordType() && !soleCallIn(statement) ? statement : nullptr, [&](const Stmt *part) {
      const auto *call = dyn_cast<clang::CallExpr>(part);
      if (call && nests_.holdsNest(call) && nests_.needsHost(call) && markOfCallee(call, mark_, marks_))
        refusal.remedy = fmt::format("call '{0}' in a statement of its own, as in `x = {0}(...)` with a plain variable",
                                     call->getDirectCallee()->getNameAsString());
      return false;
    });
    return refusal;
  }

  /// A statement with no nest. Its branches are told apart, since `if (t % 100 == 0) save(u)` should rarely move u.
  void keepWhole(const Stmt *statement) {
    const HostEffects effects = effectsOf(statement, context_);
    const Statements inner = innerStatementsOf(statement);
    const auto isPlain = [&](const Stmt *part) { return part->getBeginLoc().isFileID(); };
    const auto *choice = dyn_cast<clang::IfStmt>(statement);
    const bool opens = choice ? !choice->getInit() && !choice->getConditionVariable()
                              : !isLoop(statement) || (effects.movesAll() && isShortLoop(statement));
    if (!effects.empty() && !inner.empty() && opens && isPlain(statement) &&
        llvm::all_of(inner, [&](const Stmt *part) { return rangeOf(part).isValid(); })) {
      noteHeader(statement, inner);
      ancestors_.push_back(statement);
      llvm::for_each(inner, [&](const Stmt *part) { keepWhole(part); });
      ancestors_.pop_back();
    } else if (!isUpdate(statement)) {
      note(statement, isInBlock() ? HostCode::Statement : HostCode::Body, effects);
    }
  }

  /// The parts of a branch or a loop that are not the statements in it.
  void noteHeader(const Stmt *statement, const Statements &inner) {
    const auto *choice = dyn_cast<clang::IfStmt>(statement);
    if (isa<clang::SwitchCase>(statement) || (choice && (choice->isConstexpr() || choice->isConsteval())))
      return;
    if (const auto *loop = dyn_cast<clang::CXXForRangeStmt>(statement))
      throw Refusal{siteOf(loop->getBeginLoc(), sources_), "this range-based loop holds both nests and host statements",
                    "write it with a counter"};
    for (const Stmt *part : statement->children()) {
      if (!part || llvm::is_contained(inner, part))
        continue;
      if (isa<clang::Expr>(part))
        note(part, HostCode::Expression, effectsOf(part, context_));
      for (const clang::VarDecl *variable : variablesOf(part)) {
        const HostEffects effects = effectsOf(variable->getInit(), context_);
        if (!effectsOfEnding(variable, context_).empty() ||
            (!effects.empty() && variable->getInitStyle() != variable->CInit))
          throw Refusal{
              siteOf(variable->getLocation(), sources_),
              fmt::format("'{}' is declared in the head of a statement that holds both nests and host statements",
                          variable->getNameAsString()),
              "declare it before that statement"};
        note(variable->getInit(), HostCode::Expression, effects);
      }
    }
  }

  /// What a region has left on the GPU must not outlive the host's copy.
  void noteVariablesOf(const clang::CompoundStmt *block) {
    for (const Stmt *statement : block->body()) {
      const SourceLocation end = endOf(statement, context_);
      const bool precedesWork = hasCallees() || (!split_.runs.empty() && end <= split_.runs.back().end);
      if (!precedesWork || isInARun(statement->getEndLoc()))
        continue;
      HostEffects effects;
      for (const clang::VarDecl *variable : variablesOf(statement))
        if (const HostEffects ending = effectsOfEnding(variable, context_); !ending.empty())
          effects = effects.empty() || effects == ending ? ending : HostEffects{.isUnknown = true};
      if (effects.empty())
        continue;
      if (const Stmt *jump = jumpOver(statement, block, whole_.function))
        throw Refusal{siteOf(statement->getBeginLoc(), sources_),
                      "a jump skips this declaration, whose memory the nests after it may keep on the GPU",
                      "declare it before the jump, or in a block of its own",
                      {{siteOf(jump->getBeginLoc(), sources_), "the jump is here"}}};
      split_.hostCode.push_back({end, end, HostCode::Variable, effects});
    }
  }

  void note(const Stmt *code, HostCode::Kind kind, const HostEffects &effects) {
    if (effects.empty())
      return;
    const clang::CharSourceRange range = rangeOf(code);
    if (range.isInvalid())
      throw inAMacro(code);
    const bool isExpression = kind == HostCode::Expression;
    split_.hostCode.push_back({isExpression ? range.getBegin() : startOf(code),
                               isExpression ? range.getEnd() : endOf(code, context_), kind, effects, false, code});
    splitGuardingCall(split_.hostCode.back());
    if (isInEveryStep(code))
      inEveryStep_.insert(code);
  }

  bool isInEveryStep(const Stmt *code) {
    const auto inner = llvm::drop_begin(ancestors_, whole_.ancestors.size());
    const auto mayLeaveFirst = [&](const Stmt *part) {
      return isa<clang::ReturnStmt>(part) && sources_.isBeforeInTranslationUnit(part->getEndLoc(), code->getBeginLoc());
    };
    const auto isOverSteps = [&](const Stmt *loop) {
      return isLoop(loop) && nests_.holdsNest(loop) && !anyIn(loop, [&](const Stmt *part) {
               return part != loop && isLoop(part) && nests_.isAroundNests(part, innerStatementsOf(part)) &&
                      !nests_.isOverCells(part);
             });
    };
    return (llvm::any_of(inner, isOverSteps) ||
            (mark_.isInEveryStep && !anyIn(whole_.ancestors.back(), mayLeaveFirst))) &&
           llvm::none_of(inner, llvm::IsaPred<clang::IfStmt, clang::SwitchStmt>);
  }

  void confineOpenMp() {
    for (const Directive &directive : directives_)
      if (!directive.words.empty() && directive.words[0] == "omp" &&
          sources_.isPointWithin(directive.begin, mark_.begin, mark_.end) && !isInARun(directive.begin))
        if (const std::optional<TextEdit> edit = confineToOneThread(directive, whole_))
          split_.edits.push_back(*edit);
  }

  void checkScratch() const {
    for (const Request<std::string> &name : mark_.directive->requests.scratch)
      if (llvm::none_of(whole_.statements, [&](const Stmt *statement) { return mentions(statement, name.value); }))
        throw Refusal{name.clause, fmt::format("'{}' is not an array that this region writes", name.value),
                      "name only those in scratch()"};
  }

  bool isInARun(SourceLocation location) const {
    return llvm::any_of(split_.runs, [&](const Run &run) {
      return sources_.isPointWithin(sources_.getExpansionLoc(location), run.begin, run.end);
    });
  }

  /// Whether a statement may be put before the current one. The marked statements get a block of their own.
  bool isInBlock() const {
    const auto isLabel = [](const Stmt *s) { return isa<clang::LabelStmt, clang::SwitchCase>(s); };
    const auto parent = llvm::find_if_not(llvm::reverse(ancestors_), isLabel);
    return ancestors_.rend() - parent <= std::ssize(whole_.ancestors) || isa<clang::CompoundStmt>(*parent);
  }

  clang::CharSourceRange rangeOf(const Stmt *code) const { return ownTextOf(code, context_); }

  SourceLocation startOf(const Stmt *statement) const {
    const SourceLocation begin = sources_.getExpansionLoc(statement->getBeginLoc());
    return statement == whole_.statements.front() ? mark_.begin : withLoopPragmas(begin, directives_, context_);
  }

  Refusal inAMacro(const Stmt *code) const {
    return {siteOf(code->getBeginLoc(), sources_),
            "this is part of a macro or of another file, where nests and host statements cannot be parted",
            "write it out here, or put the pragma on each nest"};
  }

  struct Trial {
    std::optional<Region> region;
    Refusal refusal;
  };

  const Mark &mark_;
  const Marked &whole_;
  const std::vector<Directive> &directives_;
  const RegionMaker &maker_;
  Places &onHost_; // where the statements begin that are outside runs in some instantiation
  clang::ASTContext &context_;
  const clang::SourceManager &sources_;
  const std::vector<Mark> &marks_;
  NestFinder nests_, ownNests_; // the latter without those of other files
  Statements ancestors_;
  std::map<const Stmt *, Trial> trials_;
  std::set<const Stmt *> inEveryStep_;
  Split split_;
  int depth_ = 0; // of callees that are only being tried
};

} // namespace

std::vector<Split> split(const Mark &mark, const std::vector<Mark> &marks, const std::vector<Directive> &directives,
                         const RegionMaker &maker) {
  // Instantiations share one text, so what any of them leaves on the host, all must. A dry run finds that out.
  const RegionMaker dryRunner = {maker.interpret, [&](const Marked &marked, const std::optional<LoopContext> &) {
                                   maker.interpret(marked);
                                   return TranslatedInstance{marked, {}, {}};
                                 }};
  Places onHost;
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
