// What fusing some nests takes for granted. It must hold for typical sizes, and is tested at the call: in a grid two
// cells wide, the right wall is filled from what has just gone to the left one, and such a grid runs nest by nest.
#pragma once

#include "systole/Polyhedral/Accesses.h"
#include "systole/Polyhedral/Sample.h"

namespace systole {

/// Thrown where nests cannot be fused, with the reason for --explain.
struct Obstacle {
  std::string reason;
};

class Preconditions {
public:
  /// `step` is the counter of their time loop, if they are one's body.
  Preconditions(Precision precision, const std::vector<Nest> &nests, const std::set<Expr> &records, Expr step);

  Model &model() { return model_; }
  /// The nest that writes the most cells of a field, whose sizes the sample has.
  size_t mainNest() const { return mainNest_; }
  const Sample &sample() const { return sample_; }

  /// Over all cells and steps. The counters of the loops that stay on the host remain.
  isl::set overall(const isl::set &set) const;
  /// At the sample's sizes.
  isl::set typical(isl::set set);
  /// False, and nothing is assumed, if the set typically has elements.
  bool assumeEmpty(const isl::set &set);
  void exclude(const isl::set &sizes);
  void assume(Expr condition);

  Expr all();

private:
  Model model_;
  size_t mainNest_;
  Sample sample_;
  std::set<Expr> hostCounters_;
  Expr conditions_;
  isl::set excluded_;
};

} // namespace systole
