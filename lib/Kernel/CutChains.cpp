// In a template, nvcc follows a variable's initialiser through those of all the variables in it, and keeps no answers.
// A chain such as `m2 = m1 < b ? b : m1` thus doubles its time with each link: 23 take seconds, and 49 never end. It
// does not follow assignments, so now and then a link becomes `float m2; m2 = ...;`.
#include "systole/Kernel/Passes.h"

#include <map>
#include <utility>

namespace systole {
namespace {

using PathCounts = std::map<std::string, double>; // by variable

double pathsThrough(const Code &code, const PathCounts &counts) {
  double paths = code.kind == Code::Atom && counts.contains(code.text) ? counts.at(code.text) : 0;
  for (const Code &operand : code.operands)
    paths += pathsThrough(operand, counts);
  return paths;
}

bool isPlainNumber(const Declare &declare) {
  return declare.variable.scalar() && !declare.type.ends_with("auto") && !declare.type.ends_with('&');
}

void cutChainsIn(Block &block, PathCounts &counts) {
  constexpr double kMaxPaths = 16384;
  for (size_t i = 0; i < block.size(); ++i) {
    for (Block *inner : blocksOf(block[i]))
      cutChainsIn(*inner, counts);
    auto *declare = std::get_if<Declare>(&block[i]);
    if (!declare)
      continue;
    double &paths = counts[declare->name] = declare->value ? 1 + pathsThrough(*declare->value, counts) : 1;
    if (paths <= kMaxPaths || !isPlainNumber(*declare))
      continue;
    paths = 1;
    if (constexpr std::string_view kConst = "const "; declare->type.starts_with(kConst))
      declare->type.erase(0, kConst.size());
    Instruction assign = Assign{declare->name, *std::exchange(declare->value, std::nullopt)};
    assign.site = block[i].site;
    block.insert(block.begin() + static_cast<std::ptrdiff_t>(++i), std::move(assign));
  }
}

} // namespace

void cutChains(Function &function) {
  if (PathCounts counts; function.head.starts_with("template"))
    cutChainsIn(function.body, counts);
}

} // namespace systole
