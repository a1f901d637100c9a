#pragma once

#include "systole/Driver/Dump.h"
#include "systole/IR/Plan.h"
#include "systole/Kernel/Kernel.h"

#include <set>

namespace systole {

/// Is offered what each pass leaves, and prints what --dump asks for.
class Dumper {
public:
  explicit Dumper(std::set<Dump> wanted = {}) : wanted_(std::move(wanted)) {}

  void operator()(Dump dump, const Region &region);
  void operator()(Dump dump, const Plan &plan);
  void operator()(Dump dump, const Program &program);
  void operator()(Dump dump, const std::string &text);

  const std::string &text() const { return text_; }

private:
  std::set<Dump> wanted_;
  std::string text_;
};

} // namespace systole
