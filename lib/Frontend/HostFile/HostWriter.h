// Writes the host file: the user's own, with a call before each region that skips it on success.
#pragma once

#include "EditedSource.h"
#include "Instances.h"
#include "Outlining/LazyScalars.h"

namespace systole {

class HostWriter {
public:
  explicit HostWriter(clang::ASTContext &context)
      : context_(context), sources_(context.getSourceManager()), edited_(sources_) {}

  /// `splits` has one for each of the mark's instances.
  void addRegions(const Mark &mark, const std::vector<Split> &splits);
  void addMarker(const std::string &marker) { prototypes_.insert(fmt::format("const char {} = 1;\n", marker)); }
  void addDataPragma(const Mark &mark);
  void addConditional(const Conditional &conditional);
  /// The host file names the headers beside the source by their paths from `includeBase`.
  std::string finish(const Preprocessed &preprocessed, const std::string &includeBase);

private:
  std::string unusedName(std::string name) const;
  std::string flag() const { return unusedName("systole_done"); } // whether the GPU ran the region
  void insertBefore(clang::SourceLocation location, const std::string &text);
  std::string scope() const { return unusedName("systole_arrays"); }
  std::string lineOf(const Mark &mark) const;
  std::string tellOf(const LazyScalar &scalar, std::string_view action) const;
  std::string guardOf(const LazyScalar &scalar);
  void addRun(const Mark &mark, const std::vector<const Run *> &instances);
  void addHostCode(const HostCode &code);
  std::vector<std::string> announcementsOf(const HostEffects &effects, const HostCode &code);
  void closeScalarUses();
  void openScalarUses();
  std::string callTo(const Mark &mark, const Run &run);
  std::string dispatch(const Mark &mark, const std::vector<const Run *> &instances);
  void pinCaptures(const clang::CXXRecordDecl *closure, const Mark &mark);
  void dropRegister(const clang::VarDecl *variable);
  void replace(clang::SourceLocation begin, clang::SourceLocation end, const std::string &text) {
    edited_.replace(begin, end, text);
  }
  std::string preamble() const;

  clang::ASTContext &context_;
  const clang::SourceManager &sources_;
  EditedSource edited_;
  std::set<std::string> prototypes_;
  std::string headersConditionals_;
  std::set<clang::SourceLocation> pinned_;
  std::vector<LazyScalar> scalars_; // of the mark that is being added
  LambdaTags tags_;
  int guards_ = 0;
  bool hasTemplates_ = false, hasStrict_ = false;
};

} // namespace systole
