// What the preprocessor sees: Systole's pragmas, other tools' loop pragmas, and quoted includes.
#pragma once

#include "Conditionals.h"
#include "GccDialect.h"
#include "systole/IR/Region.h"

namespace systole {

/// Part of an array, in the user's own words.
struct Section {
  struct Range {
    std::string start, length;
  };
  std::string use; // in, out, inout or scratch; for an update, host or device
  std::string array = {};
  std::vector<Range> ranges = {};
};

struct Directive {
  enum Kind : std::uint8_t { Systole, Scop, EndScop, Data, Update, Foreign };
  Kind kind;
  clang::SourceLocation begin, end;
  Requests requests = {};
  std::vector<std::string> words = {}; // of an OpenMP, OpenACC or compiler pragma
  std::vector<Section> sections = {};
  std::set<std::string> names = {};    // that its clauses may read, also through macros
  std::set<std::string> privates = {}; // that keep their values, since each thread works on a copy
  bool isActive = false;               // the compiler is building with OpenMP
  clang::SourceLocation next = {};     // of the token after it
  bool startsMacro = false;            // which expands to more, and so stays in the host file

  bool isRegion() const { return kind == Systole || kind == Scop; }
  bool isParallel() const { return !words.empty() && (words[0] == "omp" || words[0] == "acc"); }
};

/// The first directive on the statement that passes the test. Null if there is none.
const Directive *directiveOn(const clang::Stmt *statement, const std::vector<Directive> &directives,
                             llvm::function_ref<bool(const Directive &)> test);

/// An #include in the user's code.
struct Include {
  clang::SourceLocation hash;
  clang::CharSourceRange name;
  const clang::FileEntry *file;
  std::string nearbyPath;     // if it was found beside the file that includes it, where the host file will not be
  clang::FileID entered = {}; // invalid if it was read before
};

struct Preprocessed {
  std::vector<Directive> directives;
  std::vector<Include> includes;
  std::vector<clang::SourceRange> onces; // each #pragma once
  std::vector<Conditional> conditionals;
  GccDialect dialect;
  int openBraces = 0; // so far
};

/// Fills `found` as the file is parsed. Faulty pragmas are reported as errors.
void watchPreprocessor(clang::Preprocessor &preprocessor, Preprocessed &found);

/// Those of a pragma's clauses that hold in a callee too. Its macros are not expanded, so a faulty one is left out.
Requests clausesForCallees(llvm::ArrayRef<std::string> words);

Site siteOf(clang::SourceLocation location, const clang::SourceManager &sources);
/// Reports a refusal as one error with notes, at `fallback` if it has no site.
void report(const Refusal &refusal, clang::SourceLocation fallback, clang::DiagnosticsEngine &diagnostics);

} // namespace systole
