// What the translator did with a file, for people and for tools.
#pragma once

#include "systole/IR/Plan.h"
#include "systole/Kernel/Kernel.h"

namespace systole {

struct Explanation;

/// Only keeps what it is given: explaining makes expressions, whose ages would show in the regions that follow.
class Report {
public:
  void addRegion(const std::vector<Variant> &variants, const Program &program) {
    regions_.push_back({variants, program, {}});
  }
  /// What stays on the host around the regions before, as lines "host line N: TEXT".
  void addHostNotes(const std::string &text) {
    if (!regions_.empty())
      regions_.back().hostNotes += text;
  }

  Explanation explain() const;

private:
  struct Entry {
    std::vector<Variant> variants;
    Program program;
    std::string hostNotes;
  };
  std::vector<Entry> regions_;
};

} // namespace systole
