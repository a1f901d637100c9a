#include "Interpreter.h"

#include "Outlining/Liveness.h"
#include "systole/IR/Rewrite.h"
#include "systole/Symbolic/Unwrap.h"

namespace systole {
namespace {

clang::SourceLocation locationOf(const clang::Stmt *code) {
  const auto *e = llvm::dyn_cast<clang::Expr>(code);
  return e && !llvm::isa<clang::ArraySubscriptExpr>(e) ? e->getExprLoc() : code->getBeginLoc();
}

void requireExpressible(const Region &region) {
  std::vector<Expr> all = expressionsOf(region);
  for (const Expr e : all) {
    requireKnown(e);
    for (const Expr variable : e->variables)
      if (variable.is(Op::Carried))
        throw Refusal{variable->site, fmt::format("where '{}' points depends on the cells before", variable->name),
                      "compute its place from the loops' counters"};
  }
  for (const LiveOut &liveOut : region.liveOuts)
    if (!collect(liveOut.value, Op::Local).empty())
      throw Refusal{liveOut.site,
                    fmt::format("'{}' is left pointing at a variable of the region", liveOut.address->name),
                    "declare it inside the region"};
}

} // namespace

Interpreter::Interpreter(clang::ASTContext &context, clang::Preprocessor &preprocessor, const GccDialect &dialect,
                         const Marked &marked, std::set<const clang::ValueDecl *> temporaries,
                         RowTables::Keys rowTables)
    : context_(context), preprocessor_(preprocessor), dialect_(dialect), marked_(marked),
      temporaries_(std::move(temporaries)), frames_(1) {
  machine_.rowTables() = RowTables(std::move(rowTables));
}

Region Interpreter::run(const Requests &requests) {
  for (const clang::Stmt *statement : marked_.statements)
    execute(statement);
  if (!machine_.reachable())
    refuse(marked_.statements.front(), "this region never reaches its end", "remove the call that ends the program");
  for (const auto &[variable, address] : frame().variables)
    if (const auto *declared = llvm::cast<clang::ValueDecl>(variable);
        llvm::any_of(marked_.statements, [&](const clang::Stmt *s) {
          const auto *declarations = llvm::dyn_cast<clang::DeclStmt>(s);
          return declarations && llvm::is_contained(declarations->decls(), declared) && isLiveAfter(declared, marked_);
        }))
      throw Refusal{siteOf(declared->getLocation(), context_.getSourceManager()),
                    fmt::format("'{}' is declared in the region and used after it", declared->getNameAsString()),
                    "declare it before #pragma scop"};

  Region region;
  const std::set<Expr> dead = deadVariables();
  machine_.finish(region, [&](Expr base) { return !dead.contains(base); });
  dropUnusedValues(region);
  requireExpressible(region);
  checkAllocations(region);
  machine_.rowTables().finish(region);
  findScratch(region, requests.scratch);
  noteObjectSizes(region);
  noteLikelyTables(region);
  passScalarsByValue(region);
  if (wrapsAround(Type::I32))
    unwrapIndices(region);
  return region;
}

void Interpreter::noteObjectSizes(Region &region) const {
  const auto note = [&](Expr array, Expr bytes) {
    if (isData(bytes) && objectBytes_.contains(array))
      region.objectBytes[array] = objectBytes_.at(array);
  };
  for (const Expr read : collect(expressionsOf(region), Op::Load))
    note(read[0], read[1]);
  forEachBody(region.statements, [&](const Body &body, const std::vector<const Loop *> &) {
    for (const Store &store : body.stores)
      note(store.array, store.bytes);
  });
}

/// The outside variables whose last values do not matter. One that the region leaves a pointer to does.
std::set<Expr> Interpreter::deadVariables() const {
  std::set<Expr> dead;
  for (const auto &[address, variable] : outsiders_)
    if (machine_.wasAssigned(address) && !isLiveAfter(variable, marked_))
      dead.insert(address);
  for (size_t known = SIZE_MAX; known != dead.size();) {
    known = dead.size();
    for (const auto &[cell, value] : machine_.variables())
      if (value.type() == Type::Pointer && !cell.base.is(Op::Local) && !dead.contains(cell.base))
        walk(value, [&](Expr e) {
          dead.erase(e);
          return e.type() == Type::Pointer && !e.is(Op::Field);
        });
  }
  return dead;
}

Site Interpreter::site(const clang::Stmt *where) const { return site(locationOf(where)); }

/// Inside a library header, the user's call that led there. Its line is always one of the region's file.
Site Interpreter::site(clang::SourceLocation location) const {
  const clang::SourceManager &sources = context_.getSourceManager();
  for (auto caller = frames_.rbegin(); caller->function && (location.isInvalid() || sources.isInSystemHeader(location));
       ++caller)
    location = caller->call;
  const auto isInOwnFile = [&](clang::SourceLocation place) {
    return sources.isWrittenInSameFile(sources.getExpansionLoc(place),
                                       sources.getExpansionLoc(marked_.statements.front()->getBeginLoc()));
  };
  Site found = siteOf(location, sources);
  for (auto caller = frames_.rbegin(); caller->function && !isInOwnFile(location); ++caller) {
    location = caller->call;
    found.line = sources.getPresumedLineNumber(location);
  }
  return found;
}

void Interpreter::refuse(const clang::Stmt *where, const std::string &reason, const std::string &remedy) const {
  refuse(locationOf(where), reason, remedy);
}

void Interpreter::refuse(clang::SourceLocation where, const std::string &reason, const std::string &remedy) const {
  const clang::SourceManager &sources = context_.getSourceManager();
  Refusal refusal = {site(where), reason, remedy};
  constexpr size_t kMaxCallers = 4;
  for (const Frame &caller : llvm::reverse(frames_))
    if (caller.function && !sources.isInSystemHeader(caller.call) && refusal.notes.size() < kMaxCallers)
      refusal.notes.push_back({siteOf(caller.call, sources),
                               fmt::format("in this call to '{}'", caller.function->getQualifiedNameAsString())});
  throw refusal;
}

} // namespace systole
