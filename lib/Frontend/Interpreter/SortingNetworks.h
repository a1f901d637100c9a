// The exchanges that sort a local array. Those that no used element depends on drop out later.
#pragma once

#include <utility>
#include <vector>

namespace systole {

struct SortingNetwork {
  std::vector<std::pair<int, int>> exchanges; // the lesser goes to the first
  std::vector<int> order;                     // where each rank ends up
};

/// Of neighbours only, so equal elements keep their order. Its first exchanges sort each prefix.
SortingNetwork stableNetwork(int count);

/// For integers, whose equal values cannot be told apart. A square window has its rows sorted first, which the windows
/// above and below it can share, and then its columns.
SortingNetwork shortNetwork(int count);

} // namespace systole
