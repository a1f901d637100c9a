// What the passes know of CUDA and of the runtime's device headers.
#pragma once

#include "systole/Kernel/Kernel.h"

namespace systole {

/// Who must get there together.
enum class Group : std::uint8_t { Thread, Warp, Block };

/// A constant, a function, a class, or a class's member. The result varies as its object and its arguments do, too.
struct Intrinsic {
  std::string_view name; // "laneIndex", "Tile", "Tile::has" or "Slices::[]", without template arguments
  /// A type; or "T" for the first template argument, "first" for the first argument's type, or "common" for that of
  /// the arguments' sum. It may be left empty unless its members are used. A number's must be exact, since casts are
  /// dropped on the strength of it.
  std::string_view result = {};
  Variation variation = Variation::None;
  bool isPure = true;
  Group group = Group::Thread;
  unsigned outputs = 0; // a bit for each argument that it writes to
  bool isVote = false;  // all lanes get one result, whatever the arguments

  constexpr Intrinsic needing(Group whole) const { return {name, result, variation, isPure, whole, outputs, isVote}; }
  constexpr Intrinsic writing(int argument) const {
    return {name, result, variation, false, group, outputs | 1U << argument, isVote};
  }
};

const Intrinsic *findIntrinsic(std::string_view name);

} // namespace systole
