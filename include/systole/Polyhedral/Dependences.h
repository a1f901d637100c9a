// Which reorderings of a piece of a region keep its result.
//
// Two accesses conflict where one writes an element that the other touches. For
// `a[y][x] = a[y - 1][x]` the conflicts are { [y, x] -> [y + 1, x] }: the loop over x is free, and
// that over y is not. A conflict that typical sizes can avoid, as in `a[i + n] = a[i]`, does not block
// anything: it becomes a check at the call.
#pragma once

#include "systole/Polyhedral/Accesses.h"

namespace systole {

struct Verdict {
  std::optional<std::pair<Access, Access>> blocked; // a write, and the access that it conflicts with
  std::vector<Check> checks = {};
};

class Dependences {
public:
  /// The first `outer` loops around the accesses stay on the host, and are not reordered.
  Dependences(Model &model, const Plan &plan, const std::vector<Access> &accesses, size_t outer);

  /// May the iterations of the loop at this depth, in a single nest, run in different threads?
  Verdict isFree(size_t depth) const;
  /// May each body finish all of its iterations before the next begins?
  Verdict canDistribute() const;
  /// Is no store made to an element that was read earlier, outside the cell that uses its value?
  Verdict keepsEarlierReads() const;

  /// For each loop, the other access's counter less the write's, if that is the same wherever the two conflict.
  using Distance = std::vector<std::optional<std::int64_t>>;
  /// Is each conflict within a single nest harmless?
  Verdict judgeDistances(
      const std::function<bool(const Access &write, const Access &other, const Distance &)> &isHarmless) const;

  /// Adds what a favourable verdict rests on to the plan.
  void rely(const Verdict &verdict, Plan &plan) const;

private:
  struct Instance {
    Access access;
    isl::map elements; // from iterations
  };
  using Harm = std::function<std::optional<isl::map>(const Access &write, const Access &other, const isl::map &pairs)>;
  /// `depth` is that of the loop in question, if there is one.
  Verdict judge(const Harm &harmful, std::optional<size_t> depth = {}) const;
  bool isAvoidable(const isl::set &conflicting, const Instance &write, const Instance &other,
                   std::optional<size_t> depth) const;

  Model &model_;
  size_t outer_;
  std::map<Expr, std::vector<Instance>> arrays_; // those that are written
  std::map<Expr, std::vector<Box>> extents_;     // of those with several dimensions; none if unbounded
};

/// Says why a loop has no parallelism, at both accesses.
Refusal refusalFor(const std::pair<Access, Access> &conflict);

inline constexpr const char *kCarriedScalarRemedy =
    "declare it inside the loops if it is a temporary; else give it a value in every cell before it is read, "
    "or compute it outside the region";

} // namespace systole
