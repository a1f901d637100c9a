// Finds the statements that the pragmas mark.
#pragma once

#include "Pragmas.h"

namespace systole {

/// The marked statements in one function, or in one instantiation of a template.
struct Marked {
  const clang::FunctionDecl *function;
  const std::vector<Directive> *directives; // all of the file's
  std::vector<const clang::Stmt *> statements;
  std::vector<const clang::Stmt *> ancestors; // from the function's body inwards
  bool isPart = false;                        // of a statement that was split

  // Where the host file declares some of their variables beforehand, `statements` assign to those instead.
  std::vector<const clang::VarDecl *> hoisted = {};
  std::vector<const clang::Stmt *> beforeHoisting = {};
  const std::vector<const clang::Stmt *> &written() const { return hoisted.empty() ? statements : beforeHoisting; }
};

struct Mark {
  const Directive *directive;
  clang::SourceLocation begin, end; // of the text to replace, loop pragmas before it included
  std::vector<Marked> instances;
  const clang::FunctionDecl *pattern = nullptr; // if the function is a template
  bool isCallee = false;        // it is the body of a function that the marked statement calls; see Callees.h
  bool seeksReductions = false; // a callee that reduces an array and prints counts as a nest
  bool isHostOnly = false;      // a callee with no nest; see HostCalls.h
  bool isInEveryStep = false;   // a callee that a loop over steps calls under no test
};

/// In source order. Throws a Refusal for a pragma that marks nothing usable.
std::vector<Mark> findMarks(clang::ASTContext &context, const std::vector<Directive> &directives);

/// Refuses worksharing in `code` that has no parallel directive of its own in the region.
void checkWorksharing(clang::SourceRange code, const std::vector<Directive> &directives,
                      const clang::SourceManager &sources, bool &insideParallel);

/// Where a statement that begins at `begin` starts, if the pragmas that belong to its loop count.
clang::SourceLocation withLoopPragmas(clang::SourceLocation begin, const std::vector<Directive> &directives,
                                      const clang::ASTContext &context);
/// Past the statement's last token, and the semicolon that Clang does not count as part of it.
clang::SourceLocation endOf(const clang::Stmt *statement, const clang::ASTContext &context);

/// A goto or a switch outside `statement` that leads to a label inside it, if there is one.
const clang::Stmt *jumpInto(const clang::Stmt *statement, const Marked &marked);

} // namespace systole
