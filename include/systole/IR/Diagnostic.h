// How any stage says no, without knowing Clang.
#pragma once

#include <string>
#include <vector>

namespace systole {

/// A place in the user's source. Only the front end can decode `token`.
struct Site {
  unsigned token = 0;
  unsigned line = 0;
  explicit operator bool() const { return token != 0; }
};

struct Note {
  Site site;
  std::string text;
};

/// Thrown when a region cannot be translated. Without a site it is reported at the region.
struct Refusal {
  Site site;
  std::string reason;
  std::string remedy;
  std::vector<Note> notes = {};
  std::string clause = {}; // offered as a fix-it for the pragma
};

} // namespace systole
