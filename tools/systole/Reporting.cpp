#include "Reporting.h"

namespace systole {

namespace cl = llvm::cl;

Reporting::Reporting(cl::OptionCategory &category)
    : explain_("explain", cl::desc("Say how each nest runs, and write no file"), cl::cat(category)) {}

void Reporting::deliver(const Translation &translation, const SourceFile &) const {
  if (explain_)
    llvm::outs() << translation.report.text();
}

} // namespace systole
