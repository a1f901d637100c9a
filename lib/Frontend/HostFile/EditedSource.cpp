#include "EditedSource.h"

#include "systole/IR/Text.h"

#include <filesystem>

namespace systole {

void EditedSource::replace(clang::SourceLocation begin, clang::SourceLocation end, const std::string &text) {
  edits_[sources_.getFileID(begin)].insert({sources_.getFileOffset(begin), {sources_.getFileOffset(end), text}});
}

/// The compiler does not know that it has read a copy of a header with #pragma once, so later #includes of that must
/// go.
bool EditedSource::isRepeated(const Include &include, const Preprocessed &preprocessed) const {
  return include.entered.isInvalid() && llvm::any_of(preprocessed.onces, [&](clang::SourceRange once) {
           const clang::FileID header = sources_.getFileID(once.getBegin());
           return edits_.contains(header) && sources_.getFileEntryForID(header) == include.file;
         });
}

void EditedSource::chooseHeaders(const Preprocessed &preprocessed) {
  edits_.try_emplace(sources_.getMainFileID());
  for (size_t known = 0; std::exchange(known, edits_.size()) != edits_.size();)
    for (const Include &include : preprocessed.includes)
      if (edits_.contains(include.entered) || isRepeated(include, preprocessed))
        edits_.try_emplace(sources_.getFileID(include.hash));
}

std::string EditedSource::textOf(clang::FileID file, const Preprocessed &preprocessed, const std::string &folder) {
  for (const clang::SourceRange once : preprocessed.onces)
    if (sources_.getFileID(once.getBegin()) == file)
      replace(once.getBegin(), once.getEnd(), "");
  for (const Include &include : preprocessed.includes) {
    if (sources_.getFileID(include.hash) != file)
      continue;
    if (edits_.contains(include.entered)) {
      const clang::PresumedLoc here = sources_.getPresumedLoc(include.hash);
      replace(include.hash, include.name.getEnd(),
              fmt::format("#line 1 {}\n{}\n#line {} {}\n",
                          quoted(sources_.getFileEntryRefForID(include.entered)->getName()),
                          textOf(include.entered, preprocessed, folder), here.getLine(), quoted(here.getFilename())));
    } else if (isRepeated(include, preprocessed)) {
      replace(include.hash, include.name.getEnd(), "");
    } else if (!include.nearbyPath.empty()) {
      const std::string path =
          std::filesystem::proximate(include.nearbyPath, std::filesystem::absolute(folder)).string();
      if (path.find_first_of("\"\n") != std::string::npos)
        throw Refusal{siteOf(include.name.getBegin(), sources_),
                      "this header's path holds a quote or a line break, so no #include can name it",
                      "rename its folder"};
      replace(include.name.getBegin(), include.name.getEnd(), '"' + path + '"');
    }
  }

  const llvm::StringRef original = sources_.getBufferData(file);
  std::string text;
  unsigned copied = original.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  for (const auto &[begin, edit] : edits_.at(file)) {
    // What is cut leaves its line breaks, so that every line keeps its number.
    text += original.slice(copied, begin).str() + edit.text +
            std::string(original.slice(begin, edit.end).count('\n'), '\n');
    copied = edit.end;
  }
  return text + original.substr(copied).str();
}

std::string EditedSource::finish(const Preprocessed &preprocessed, const std::string &folder) {
  chooseHeaders(preprocessed);
  return textOf(sources_.getMainFileID(), preprocessed, folder);
}

} // namespace systole
