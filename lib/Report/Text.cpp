// What --explain prints.
#include "systole/Report/Explanation.h"

#include <fmt/format.h>

namespace systole {
namespace {

std::string indented(const std::vector<Detail> &details) {
  std::string text;
  for (const auto &[key, words] : details)
    text += fmt::format("  {:8} {}\n", key, words);
  return text;
}

std::string nestsOf(const KernelFacts &kernel, const std::string &file) {
  const std::vector<Detail> fused = {{"fused", fmt::format("into the kernel of line {}", kernel.lines[0])}};
  std::string text;
  for (const unsigned line : kernel.lines)
    text += fmt::format("{}:{}: {}\n{}", file, line, kernel.mapping, indented(text.empty() ? kernel.details : fused));
  return text;
}

} // namespace

std::string asText(const Explanation &explanation) {
  std::string text;
  for (const RegionFacts &region : explanation.regions) {
    for (const VariantFacts &variant : region.variants) {
      for (const KernelFacts &kernel : variant.kernels)
        if (kernel.role == KernelFacts::Main)
          text += nestsOf(kernel, region.file);
      text += indented(variant.details);
    }
    for (const HostNote &note : region.host)
      text += indented({{"host", fmt::format("line {}: {}", note.line, note.text)}});
  }
  return text;
}

} // namespace systole
