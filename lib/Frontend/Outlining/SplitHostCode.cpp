// The Splitter's record of the host's statements, and of the arrays that each may touch.
#include "Escapes.h"
#include "Lookup.h"
#include "Pragmas/DataPragmas.h"
#include "Splitter.h"
#include "Syntax.h"
#include "Teams.h"

namespace systole {

using clang::SourceLocation;
using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

void Splitter::keepWhole(const Stmt *statement) {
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

void Splitter::noteHeader(const Stmt *statement, const Statements &inner) {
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

void Splitter::noteVariablesOf(const clang::CompoundStmt *block) {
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

void Splitter::note(const Stmt *code, HostCode::Kind kind, const HostEffects &effects) {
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

bool Splitter::isInEveryStep(const Stmt *code) {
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

void Splitter::spareUnreachableArrays() {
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

void Splitter::confineOpenMp() {
  for (const Directive &directive : directives_)
    if (!directive.words.empty() && directive.words[0] == "omp" &&
        sources_.isPointWithin(directive.begin, mark_.begin, mark_.end) && !isInARun(directive.begin))
      if (const std::optional<TextEdit> edit = confineToOneThread(directive, whole_))
        split_.edits.push_back(*edit);
}

bool Splitter::isInBlock() const {
  const auto isLabel = [](const Stmt *s) { return isa<clang::LabelStmt, clang::SwitchCase>(s); };
  const auto parent = llvm::find_if_not(llvm::reverse(ancestors_), isLabel);
  return ancestors_.rend() - parent <= std::ssize(whole_.ancestors) || isa<clang::CompoundStmt>(*parent);
}

} // namespace systole
