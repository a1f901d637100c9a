// The scalars whose values the regions of a split statement may leave on the GPU until the host needs them. That takes
// a variable that is only ever reached by its name, at places where the host file can tell the runtime first.
#pragma once

#include "Split.h"

namespace systole {

struct LazyScalar {
  /// The smallest piece of host code around a mention that has a text of its own.
  struct Use {
    clang::SourceLocation begin, end;
    bool isStatement = false, onlyOverwrites = false;
    bool isInAddress = false; // so the runtime may be told that address before the statement
    bool operator==(const Use &) const = default;
  };

  std::string name;
  std::vector<Use> uses = {};
  std::set<clang::SourceLocation> runsByAddress = {}, runsByValue = {}; // where those that take it begin
  // One of these is valid if it ends before the statement does.
  clang::SourceLocation declarationEnd = {}, hoistedBefore = {};

  bool operator==(const LazyScalar &) const = default;
};

/// Those on which all of the mark's instances agree, since they share one text.
std::vector<LazyScalar> findLazyScalars(const Mark &mark, const std::vector<Split> &splits);

} // namespace systole
