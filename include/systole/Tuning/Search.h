// Guided profiling, after Weber et al. (PMBS 2015): predict every candidate's time from the trials so far, and try the
// most promising one next.
//
// The logarithm of a candidate's time is taken for a Gaussian process. Its mean is the cost model's prediction, and
// candidates whose settings are alike are expected to depart from that alike. So one trial that finds tall tiles slow
// speaks against all candidates with tall tiles. The next trial is the one with the greatest expected improvement.
#pragma once

#include "systole/Tuning/Space.h"

#include <functional>
#include <optional>

namespace systole {

class Search {
public:
  explicit Search(const Space &space);

  /// With the candidate's time over the default's; infinite if it failed.
  void record(size_t candidate, double relativeTime);

  /// Up to `count` untried candidates, the most promising first. Each is chosen as if those before it had turned out
  /// as expected, so they may be tried in any order. A candidate's promise is multiplied by its `convenience`.
  std::vector<size_t> wishes(size_t count, const std::function<double(size_t)> &convenience) const;

private:
  void condition(size_t candidate, double logTime);
  double expectedImprovement(size_t candidate) const;

  size_t size_;
  std::vector<double> means_, covariances_;
  std::vector<bool> isTried_;
  double best_ = 0;
};

double medianOf(std::vector<double> values);

/// `times[f][r]` is finalist f's in round r, and finalist 0 is the default. Gives the fastest of those that beat it by
/// more than the noise: in every round, and by 1% in the median. If none does, gives 0.
size_t winnerOf(const std::vector<std::vector<double>> &times);

} // namespace systole
