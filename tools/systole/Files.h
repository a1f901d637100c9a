// The files that the translator writes.
#pragma once

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileUtilities.h>

#include <set>
#include <string>
#include <vector>

namespace systole {

struct OutputFile {
  std::string path, text;
};

/// Replaces no file until all are written in full, so that a full disk or a kill leaves the earlier ones whole.
void writeFiles(const std::vector<OutputFile> &files);

/// Has Clang record which files it reads.
class DependencyRecorder {
public:
  DependencyRecorder();

  std::vector<std::string> clangFlags() const;

  /// After the parse: a rule for Make or Ninja. It lists the `others` too.
  std::string ruleFor(const std::string &target, const std::set<std::string> &others) const;

private:
  llvm::SmallString<128> path_;
  llvm::FileRemover remover_;
};

} // namespace systole
