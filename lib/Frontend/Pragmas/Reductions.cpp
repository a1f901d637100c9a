#include "Reductions.h"

#include <llvm/ADT/StringExtras.h>

namespace systole {

std::set<std::string> reductionsIn(clang::SourceRange code, const std::vector<Directive> &directives,
                                   const clang::SourceManager &sources) {
  const clang::CharSourceRange range = sources.getExpansionRange(code);
  std::set<std::string> names;
  for (const Directive &directive : directives) {
    if (!sources.isPointWithin(directive.begin, range.getBegin(), range.getEnd()))
      continue;
    for (auto word = directive.words.begin();
         (word = std::find(word, directive.words.end(), "reduction")) != directive.words.end(); ++word) {
      const std::string rest = llvm::join(word, directive.words.end(), " ");
      for (const llvm::StringRef name : llvm::split(llvm::StringRef(rest).split(')').first.split(':').second, ','))
        names.insert(name.trim().str());
    }
  }
  return names;
}

} // namespace systole
