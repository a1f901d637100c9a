// The Splitter's way through calls: a callee that holds both nests and host statements is split where it is defined.
#include "Callees.h"
#include "Files.h"
#include "HostCalls.h"
#include "Splitter.h"
#include "Syntax.h"

namespace systole {

using clang::Stmt;
using llvm::dyn_cast;

bool Splitter::hasCallees() const {
  return std::ranges::any_of(split_.hostCode, [](const HostCode &host) { return host.offersScope && !host.unsplit; });
}

std::string Splitter::markerFor(const clang::CallExpr *call, const Stmt *statement) {
  const clang::FunctionDecl *function = call && call->getDirectCallee() ? bodyOf(call->getDirectCallee()) : nullptr;
  return function && isImported(function->getLocation(), sources_) &&
                 (refusalOf(statement) || nests_.needsHost(call) || reachesLoopOverLevels(call))
             ? markerOf(function, mark_.directive->requests)
             : "";
}

void Splitter::placeCallee() {
  placeAll(whole_.statements);
  noteVariablesOf(llvm::cast<clang::CompoundStmt>(whole_.ancestors.back()));
  for (const clang::ParmVarDecl *parameter : whole_.function->parameters())
    if (const HostEffects ending = effectsOfEnding(parameter, context_);
        !ending.empty() && mayHoldElements(parameter->getType()))
      split_.hostCode.push_back({mark_.begin, mark_.begin, HostCode::Variable,
                                 parameter->getIdentifier() ? ending : HostEffects{.isUnknown = true}});
}

bool Splitter::mayHoldElements(clang::QualType type) {
  const clang::RecordDecl *record = type->getAsRecordDecl();
  const auto *derived = llvm::dyn_cast_or_null<clang::CXXRecordDecl>(record);
  return type->isArrayType() || needsDestroying(type) || (derived && derived->getNumBases() > 0) ||
         (record && llvm::any_of(record->fields(),
                                 [](const clang::FieldDecl *field) { return mayHoldElements(field->getType()); }));
}

bool Splitter::placeCalls(const Stmt *code) {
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

void Splitter::splitGuardingCall(HostCode &host) {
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

bool Splitter::canSplit(const Mark &callee) const try {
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

Refusal Splitter::withRemedyForCall(Refusal refusal, const Stmt *statement) {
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

} // namespace systole
