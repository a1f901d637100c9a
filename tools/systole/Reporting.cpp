#include "Reporting.h"

#include "Files.h"
#include "systole/Report/Page.h"

#include <fmt/format.h>
#include <llvm/Support/MemoryBuffer.h>

#include <stdexcept>

namespace systole {
namespace {

namespace cl = llvm::cl;

void writePage(const std::string &path, const Explanation &explanation, const Translation &translation,
               const SourceFile &source) {
  // In `--report a.c b.c`, the name is a source's.
  if (const llvm::StringRef name = path; !name.ends_with_insensitive(".html") && !name.ends_with_insensitive(".htm"))
    throw std::runtime_error(fmt::format("--report takes a file that ends in .html, not '{}'", path));
  const auto text = llvm::MemoryBuffer::getFile(source.path);
  if (!text)
    throw std::runtime_error(fmt::format("cannot read '{}': {}", source.path, text.getError().message()));
  const PageContents contents = {source.path, (*text)->getBuffer().str(), translation.kernels,
                                 measureResources(translation.kernels, source.runtimeHeaders,
                                                  (explanation.target ? *explanation.target : h100()).architecture),
                                 formatCuda};
  writeFiles({{path, asPage(explanation, contents)}});
}

} // namespace

Reporting::Reporting(cl::OptionCategory &category)
    : explain_("explain", cl::desc("Say how each nest runs, as text or as json, and write no code"), cl::ValueOptional,
               cl::value_desc("FORM"), cl::cat(category)),
      page_("report", cl::desc("Write a page that shows each kernel, and write no code"), cl::value_desc("FILE.html"),
            cl::cat(category)) {}

void Reporting::deliver(const Translation &translation, const SourceFile &source) const {
  if (!isWanted())
    return;
  if (!explain_.empty() && explain_ != "text" && explain_ != "json")
    throw std::runtime_error(fmt::format("--explain takes text or json, not '{}'", explain_.getValue()));
  const Explanation explanation = translation.report.explain();
  if (page_.getNumOccurrences() > 0)
    writePage(page_, explanation, translation, source);
  if (explain_.getNumOccurrences() > 0)
    llvm::outs() << (explain_ == "json" ? asJson(explanation) : asText(explanation));
}

} // namespace systole
