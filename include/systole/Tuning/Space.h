// A region's candidates, as the translator lists them for the tuner.
#pragma once

#include "systole/IR/RegionKey.h"
#include "systole/Tuning/Setting.h"

#include <vector>

namespace systole {

/// Candidates with the same kernels share a module, MODULE.cu, which is compiled once. Its function MODULE takes the
/// number of a launcher, and the addresses of the region's arguments.
struct Candidate {
  Setting setting;
  double predicted = 1; // the cost model's time, over the default's
  std::string module = {};
  int launcher = 0;
};

struct Space {
  std::string name;  // by which the program announces its calls
  std::string label; // for people
  RegionKey region;
  Setting modelChoice;               // what the default comes to
  std::vector<Candidate> candidates; // the default comes first

  /// Throws std::runtime_error.
  static Space read(const std::string &path);
  std::string toString() const;
};

} // namespace systole
