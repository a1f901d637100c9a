#pragma once

#include "systole/IR/Plan.h"

namespace systole {

constexpr size_t kMaxFusedNests = 12;

/// A number in a Schedule that a user may set by name, over the cost model's choice.
struct Knob {
  std::string_view name;
  int Schedule::*field;
  int min, max;
};

constexpr std::array kKnobs = {
    Knob{"rows", &Schedule::tileRows, 1, 1 << 20}, Knob{"middle", &Schedule::middleRows, 1, 16},
    Knob{"warps", &Schedule::warps, 1, 32},        Knob{"blocks", &Schedule::blocks, 1, 16},
    Knob{"ahead", &Schedule::lookAhead, 0, 64},    Knob{"early", &Schedule::loadsEarly, 0, 1},
    Knob{"skip", &Schedule::skipsIdle, 0, 1},      Knob{"queue", &Schedule::queue, 0, 16},
    Knob{"unroll", &Schedule::unroll, 1, 64}};

using Numbers = std::vector<std::pair<int Schedule::*, int>>;

/// Numbers for every systolic kernel, and the tuner's say in fusion.
struct Tuning : Numbers {
  /// More numbers, for fused kernels alone. With them, nests are fused even where the cost model sees no gain.
  std::optional<Numbers> fused = {};
  unsigned cuts = 0;        // bit i keeps nest i + 1 from sharing a kernel with nest i, counting from 0
  bool setsMapping = false; // and not a flag
};

/// Gives each launch its mapping. With `mayDecline`, a clause is followed only where it can be; otherwise
/// one that cannot be honoured is a Refusal.
void schedule(Plan &plan, const Target &target, const Requests &requests, const Tuning &tuning, bool mayDecline);

} // namespace systole
