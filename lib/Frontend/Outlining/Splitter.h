// Parts one instantiation of a marked statement into runs for the GPU and code for the host. See Split.h.
#pragma once

#include "Nests.h"
#include "Split.h"

namespace systole {

class Splitter {
public:
  using Statements = std::vector<const clang::Stmt *>;
  using Places = std::set<clang::SourceLocation>;

  Splitter(const Mark &mark, const Marked &marked, const std::vector<Mark> &marks,
           const std::vector<Directive> &directives, const RegionMaker &maker, Places &onHost)
      : mark_(mark), whole_(marked), directives_(directives), maker_(maker), onHost_(onHost),
        context_(marked.function->getASTContext()), sources_(context_.getSourceManager()), marks_(marks),
        nests_(marks, mark), ownNests_(marks, mark, false), ancestors_(marked.ancestors) {}

  Split run();

private:
  // Split.cpp: which statements make up each run.
  void translateWholeOrInParts();
  bool isAboutAClause(const Refusal &refusal) const;
  /// The host file puts the statements in a block, which cannot be jumped into and whose names end with it.
  bool maySplit() const;
  Marked markedFor(Statements statements) const;
  /// Null if the interpreter takes the statement by itself.
  const Refusal *refusalOf(const clang::Stmt *statement);
  bool holdsNest(const clang::Stmt *statement);
  /// `if (t % 50 == 0) { ... }` around a norm. As a region of its own, it leaves the steps in between free to merge.
  bool keepsOccasionalNestApart(const Statements &statements);
  bool isOccasionalNest(const clang::Stmt *statement);
  void keepOnHost(const clang::Stmt *statement);
  bool isKeptOnHost(const clang::Stmt *statement) const;
  void placeAll(const Statements &statements);
  void placeRun(const Statements &statements);
  /// After a run has been refused, keeps on the host what the data may decide, or failing that all but the nests.
  bool suspect(const Statements &statements);
  bool suspectControl(const clang::Stmt *code);
  bool mayLeave(const clang::Stmt *code) const;
  bool mayAbort(const clang::Stmt *code, int depth = 0) const;
  void placeOnHost(const clang::Stmt *statement);
  void checkScratch() const;
  bool isInARun(clang::SourceLocation location) const;
  clang::CharSourceRange rangeOf(const clang::Stmt *code) const;
  clang::SourceLocation startOf(const clang::Stmt *statement) const;
  Refusal inAMacro(const clang::Stmt *code) const;

  // SplitCalls.cpp: calls whose callees are split too.
  /// That run nests.
  bool hasCallees() const;
  /// That of the callee, if its own file would split it.
  std::string markerFor(const clang::CallExpr *call, const clang::Stmt *statement);
  void placeCallee();
  static bool mayHoldElements(clang::QualType type);
  /// Has the callee split too, if the statement comes down to calls that allow that.
  bool placeCalls(const clang::Stmt *code);
  /// Leaves it to a function without nests to tell of its own effects, if it has tests around them.
  void splitGuardingCall(HostCode &host);
  bool canSplit(const Mark &callee) const;
  /// As for `sums[t] = step(u)`, whose callee could be split if the call stood alone.
  Refusal withRemedyForCall(Refusal refusal, const clang::Stmt *statement);

  // SplitHostCode.cpp: what the host's statements do to the arrays.
  /// A statement with no nest. Its branches are told apart, since `if (t % 100 == 0) save(u)` should rarely move u.
  void keepWhole(const clang::Stmt *statement);
  /// The parts of a branch or a loop that are not the statements in it.
  void noteHeader(const clang::Stmt *statement, const Statements &inner);
  /// What a region has left on the GPU must not outlive the host's copy.
  void noteVariablesOf(const clang::CompoundStmt *block);
  void note(const clang::Stmt *code, HostCode::Kind kind, const HostEffects &effects);
  bool isInEveryStep(const clang::Stmt *code);
  /// A statement that names none of the ways to the regions' arrays cannot touch them, whatever it calls.
  void spareUnreachableArrays();
  void confineOpenMp();
  /// Whether a statement may be put before the current one. The marked statements get a block of their own.
  bool isInBlock() const;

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
  std::map<const clang::Stmt *, Trial> trials_;
  std::set<const clang::Stmt *> inEveryStep_;
  Split split_;
  int depth_ = 0; // of callees that are only being tried
};

} // namespace systole
