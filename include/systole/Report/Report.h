// What the translator did with a file, for people and for tools.
#pragma once

#include "systole/IR/Kernel.h"
#include "systole/IR/Plan.h"

namespace systole {

class Report {
public:
  void addRegion(const std::vector<Variant> &variants, const Program &program);
  /// What stays on the host around the regions before.
  void addHostNotes(const std::string &text) { text_ += text; }

  const std::string &text() const { return text_; }

private:
  std::string text_;
};

} // namespace systole
