// The options that describe a translation instead of writing it.
#pragma once

#include "systole/Driver/Driver.h"

#include <llvm/Support/CommandLine.h>

namespace systole {

class Reporting {
public:
  explicit Reporting(llvm::cl::OptionCategory &category);

  bool isWanted() const { return explain_.getNumOccurrences() + page_.getNumOccurrences() > 0; }
  void deliver(const Translation &translation, const SourceFile &source) const;

private:
  llvm::cl::opt<std::string> explain_, page_;
};

} // namespace systole
