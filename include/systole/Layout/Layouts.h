// Holding an array in another layout on the device, for the length of a region.
//
// Each member of its structs becomes an array of its own, a plane, and the region is rewritten to use those. The later
// stages take planes for ordinary arrays, so they tile, fuse and merge as if the user had written them. What the
// runtime checks and copies is still what the source touches.
#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// An array, with all that a loop exchanges it with: they must have one layout.
struct LayoutSubject {
  std::vector<Expr> arrays;
  std::map<Arrangement, std::string> obstacles; // why it cannot have these
  std::optional<Arrangement> promising;         // as far as its subscripts show
  bool isPassedOn = false;                      // The region writes it, and reads it.
};

/// `source` is the region's analysis.
std::vector<LayoutSubject> layoutSubjectsOf(Region region, const Plan &source);

/// The region's plan on planes, with the launches that convert, and the condition for it. `choices` has one for each
/// subject, with no obstacle to it. `schedule` is called before the conversions are added. Throws a Refusal.
Variant rearrange(Region region, const Plan &source, const std::vector<Arrangement> &choices,
                  const std::function<void(Plan &)> &schedule);

} // namespace systole
