// The user's source with edits. A header that has some takes the place of its #include.
#pragma once

#include "Pragmas/Pragmas.h"

namespace systole {

class EditedSource {
public:
  explicit EditedSource(const clang::SourceManager &sources) : sources_(sources) {}

  /// Edits at one place keep their order.
  void replace(clang::SourceLocation begin, clang::SourceLocation end, const std::string &text);

  /// It names the headers that lie beside its files by their paths from `folder`.
  std::string finish(const Preprocessed &preprocessed, const std::string &folder);

private:
  struct Edit {
    unsigned end;
    std::string text;
  };

  bool isRepeated(const Include &include, const Preprocessed &preprocessed) const;
  void chooseHeaders(const Preprocessed &preprocessed);
  std::string textOf(clang::FileID file, const Preprocessed &preprocessed, const std::string &folder);

  const clang::SourceManager &sources_;
  std::map<clang::FileID, std::multimap<unsigned, Edit>> edits_; // by offset
};

} // namespace systole
