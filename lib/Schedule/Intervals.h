// The least and the greatest value of an integer expression, whatever the arrays hold.
#pragma once

#include "systole/IR/StageGraph.h"

#include <memory>

namespace systole {

/// Exact up to 2^53, and beyond that too wide to matter.
struct Interval {
  double min = 0, max = 0;

  static Interval of(Type type);
  double width() const { return max - min; }
  bool liesIn(Interval other) const { return min >= other.min && max <= other.max; }
  bool operator==(const Interval &) const = default;
};

class Intervals {
public:
  /// In a tile that warms up, a stage or a sum may hold anything, and any value may be a register's first zero.
  enum Cells : std::uint8_t { Stored, WarmingUpToo };
  explicit Intervals(const StageGraph &graph, Cells cells = Stored) : graph_(&graph), cells_(cells) {}

  Interval operator()(Expr e);
  /// Before it wraps around to fit its type.
  Interval unwrapped(Expr e);
  /// For the body of the fold, in any of its trips. The variables' intervals take in their last values too.
  Intervals inside(const Fold &fold);

private:
  Intervals with(const Fold &fold, const std::vector<Interval> &values) const;
  Interval ofBinary(Expr e);

  const StageGraph *graph_;
  Cells cells_;
  std::map<Expr, Interval> variables_, open_; // The second is for what depends on the first.
  std::shared_ptr<std::map<Expr, Interval>> closed_ = std::make_shared<std::map<Expr, Interval>>();
};

} // namespace systole
