#include "Remarks.h"

#include "Syntax.h"

namespace systole {
namespace {

std::string remedyFor(const clang::Stmt *code, const clang::SourceManager &sources) {
  const auto isIndirect = [](const clang::Stmt *part) {
    const auto *call = llvm::dyn_cast<clang::CallExpr>(part);
    return call && !call->getDirectCallee();
  };
  const auto isUnseen = [&](const clang::Stmt *part) {
    const auto *call = llvm::dyn_cast<clang::CallExpr>(part);
    const clang::FunctionDecl *function = call ? call->getDirectCallee() : nullptr;
    return function && !function->hasBody() && !sources.isInSystemHeader(function->getFirstDecl()->getLocation());
  };
  if (anyIn(code, isIndirect))
    return "it calls through a pointer, so call the function by its name, under a test if there are several";
  const auto isMpisReduction = [](const clang::Stmt *part) {
    const auto *call = llvm::dyn_cast<clang::CallExpr>(part);
    return call && call->getDirectCallee() && call->getDirectCallee()->getNameAsString() == "MPI_Allreduce";
  };
  if (anyIn(code, isMpisReduction))
    return "ranks may share memory across MPI's own calls, so use systole_grid_reduce, or hold the arrays in a data "
           "scope";
  return fmt::format("put it under a test, {}or hold the arrays in a data scope",
                     anyIn(code, isUnseen) ? "name the file of what it calls with --sources, " : "");
}

std::vector<std::string_view> linesFor(const HostCode &host) {
  const HostEffects &effects = host.effects;
  std::vector<std::string_view> lines;
  if (effects.isUnknown || effects.writesAny)
    lines.emplace_back("may write any array: all come back before it, and go to the GPU again after");
  else if (effects.readsAny)
    lines.emplace_back("may read any array: what regions wrote comes back before it");
  else if (!effects.accesses.empty())
    lines.emplace_back("moves at most the elements that it names");
  if (effects.exchanges)
    lines.emplace_back(
        "the exchange; unless halos take its place, packed faces leave the GPU in up to two messages for each axis");
  if (host.offersScope)
    lines.emplace_back(host.unsplit          ? "the call, which moves arrays only when its own tests pass"
                       : host.marker.empty() ? "the call, whose function is split too"
                                             : "the call, whose function is split when its own file is translated");
  return lines;
}

} // namespace

void explain(Split &split, const clang::Stmt *code, std::string_view text, const clang::SourceManager &sources) {
  split.explanation +=
      fmt::format("  host     line {}: {}\n", sources.getPresumedLineNumber(code->getBeginLoc()), text);
}

void warnOfLoopsOnTheHost(Split &split, const clang::Stmt *code, const Refusal *why,
                          const clang::SourceManager &sources) {
  const auto isSearch = [](const clang::Stmt *part) {
    const auto *call = llvm::dyn_cast<clang::CallExpr>(part);
    const clang::FunctionDecl *function = call ? call->getDirectCallee() : nullptr;
    return function && function->isInStdNamespace() && function->getNameAsString().ends_with("_element");
  };
  const Site site = siteOf(code->getBeginLoc(), sources);
  const std::string fact = fmt::format("the loops that line {} calls stay on the host: ", site.line);
  if (anyIn(code, isSearch))
    split.warnings.push_back({site, fact +
                                        "a kernel finds only the value, as in `m = *std::max_element(first, last);`; "
                                        "write that statement, or a loop"});
  else if (why)
    split.warnings.push_back({why->site ? why->site : site, fact + why->reason + "; " + why->remedy});
  else
    split.warnings.push_back({site, fact + "they cannot run on the GPU; put a pragma on them to see why"});
}

void describeHostCode(Split &split, const std::set<const clang::Stmt *> &inEveryStep,
                      const clang::SourceManager &sources) {
  for (const HostCode &host : split.hostCode) {
    if (!host.code)
      continue;
    for (const std::string_view line : linesFor(host))
      explain(split, host.code, line, sources);
    if (!inEveryStep.contains(host.code))
      continue;
    const Site site = siteOf(host.code->getBeginLoc(), sources);
    if (host.effects.isUnknown || (host.effects.writesAny && !host.effects.rewritesAVector))
      split.warnings.push_back(
          {site, "this may touch any array, so all are copied from the GPU and back in every step; " +
                     remedyFor(host.code, sources)});
    else if (host.effects.rewritesAVector)
      split.warnings.push_back({site,
                                "this may resize a vector, so the host does it, and its elements are copied in every "
                                "step; give it its size before the loop, and use std::fill or std::copy"});
  }
}

} // namespace systole
