// Makes a time loop of a region that the host calls once in each step. See HostLoop.h.
//
//   v = f(u, t); afterwards swap(u, v), and then ++t     becomes     for k in 0..steps: v = f(u, t + k), on a ring of
//   u, v
#pragma once

#include "systole/IR/HostLoop.h"

namespace systole {

struct RepeatedRegion {
  Region region;
  HostLoop loop;
};

/// Each input of the region must stay as it is, count the steps, or be a buffer that takes turns. Otherwise it says so.
std::variant<RepeatedRegion, std::string> repeatInHostLoop(const Region &region, const LoopContext &context);

} // namespace systole
