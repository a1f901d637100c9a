#pragma once

#include <string>

namespace systole {

/// Names a region in terms that outlast edits around it, a move to another folder, and releases of Systole.
struct RegionKey {
  std::string file;     // without its folder
  std::string function; // with its namespaces and classes, but no template arguments
  int number = 0;       // of its pragma in that function, from 1; it only says where to warn of a changed loop
  std::string loop;     // a fingerprint

  bool names(const RegionKey &other) const {
    return file == other.file && function == other.function && loop == other.loop;
  }
};

} // namespace systole
