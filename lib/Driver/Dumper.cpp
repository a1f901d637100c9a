#include "Dumper.h"

#include "systole/Frontend/Frontend.h"
#include "systole/Kernel/Emit.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

std::string graphsOf(const Plan &plan) {
  std::string text;
  forEachLaunch(plan.commands, [&](const Launch &launch) {
    if (const StageGraph *graph = launch.graph())
      text += fmt::format("dataflow, line {}\n{}", launch.nest.site().line, toString(*graph));
  });
  forEachFusion(plan.commands, [&](const Fusion &fusion) {
    text += fmt::format("fusion, line {}\n{}{}", fusion.sites[0].line, toString(fusion.graph), toString(fusion.rim));
  });
  return text;
}

} // namespace

void Dumper::operator()(Dump dump, const Region &region) {
  if (wanted_.contains(dump))
    (*this)(dump, toString(region));
}

void Dumper::operator()(Dump dump, const Plan &plan) {
  if (wanted_.contains(dump))
    (*this)(dump, dump == Dump::Dataflow ? graphsOf(plan) : toString(plan));
}

void Dumper::operator()(Dump dump, const Program &program) {
  if (wanted_.contains(dump))
    (*this)(dump, formatCuda(emit({program}, program.file, false)));
}

void Dumper::operator()(Dump dump, const std::string &text) {
  if (!wanted_.contains(dump))
    return;
  if (wanted_.size() > 1)
    text_ += fmt::format("// --dump={}\n", std::ranges::find(kDumps, dump, &DumpName::dump)->name);
  text_ += text;
}

} // namespace systole
