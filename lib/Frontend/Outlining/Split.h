// A marked statement that cannot run on the GPU whole, such as a loop that prints or that ends when a residual is
// small. Its control flow and its host statements stay in the host file, and each run of other statements that holds a
// nest becomes a region. No nest may end up on the host that way, and no loop over cells may become a loop of launches.
#pragma once

#include "Hoists.h"
#include "HostEffects.h"
#include "Interpreter/Interpreter.h"
#include "systole/Frontend/Frontend.h"

namespace systole {

struct TranslatedInstance {
  Marked marked;
  Launcher launcher;
  Assumptions assumptions;
};

struct Run {
  clang::SourceLocation begin, end;
  TranslatedInstance translated;
  std::vector<Hoist> hoists = {};
};

/// Host code that the runtime must be told of.
struct HostCode {
  enum Kind : std::uint8_t {
    Statement,
    Body,       // a statement that is not in a block
    Expression, // a condition or an increment
    Variable    // told when the variable's block ends; the place is the end of its declaration
  };
  clang::SourceLocation begin, end;
  Kind kind;
  HostEffects effects;
  bool offersScope = false;          // it is a call of a function that is split too
  const clang::Stmt *code = nullptr; // unless it is a Variable
  std::string marker = {};           // if that function is in another file
  /// Only if that function runs no nest: the effects where it has not been split after all.
  std::optional<HostEffects> unsplit = {};
};

struct TextEdit {
  clang::SourceLocation begin, end;
  std::string text;
};

struct Split {
  std::vector<Run> runs;
  std::vector<HostCode> hostCode;
  std::string explanation;
  bool isWhole = false;
  std::vector<Mark> callees = {}; // that must be split too
  std::vector<Note> warnings = {};
  std::vector<TextEdit> edits = {}; // of OpenMP directives
};

/// Both throw a Refusal if they cannot.
struct RegionMaker {
  std::function<Region(const Marked &)> interpret;
  std::function<TranslatedInstance(const Marked &, const std::optional<LoopContext> &)> translate;
};

/// For each of the mark's instances, with one run if it translates whole. Throws a Refusal if a nest cannot be
/// translated either way.
std::vector<Split> split(const Mark &mark, const std::vector<Mark> &marks, const std::vector<Directive> &directives,
                         const RegionMaker &maker);

} // namespace systole
