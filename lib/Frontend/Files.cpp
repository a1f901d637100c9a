#include "Files.h"

namespace systole {
namespace {

/// The place in the main file that leads to this one. Invalid for what the command line includes.
clang::SourceLocation rootOf(clang::SourceLocation location, const clang::SourceManager &sources) {
  for (location = sources.getExpansionLoc(location); location.isValid() && !sources.isWrittenInMainFile(location);)
    location = sources.getExpansionLoc(sources.getIncludeLoc(sources.getFileID(location)));
  return location;
}

} // namespace

// Clang's importer has the other file included from the very start of this one, where no #include can name a file.
bool isImported(clang::SourceLocation location, const clang::SourceManager &sources) {
  return location.isValid() && !sources.isWrittenInMainFile(sources.getExpansionLoc(location)) &&
         rootOf(location, sources) == sources.getLocForStartOfFile(sources.getMainFileID());
}

bool isRewritable(clang::SourceLocation location, const clang::SourceManager &sources) {
  return rootOf(location, sources).isValid() && !isImported(location, sources) &&
         !sources.isInSystemHeader(sources.getExpansionLoc(location));
}

} // namespace systole
