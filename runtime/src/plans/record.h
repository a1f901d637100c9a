// What has been measured of the plans of one place, for one size of grid, and which of them to run next.
//
// The predicted plan is timed first. Another gets its trials if it might win, and if what it is expected to lose is
// small beside the time spent so far. So a short run on a large grid never tries a plan that is predicted to be slow.
#pragma once

#include <systole/plans.h>

#include <vector>

namespace systole::detail {

class PlanRecord {
public:
  struct Decision {
    enum Reason : std::uint8_t { Predicted, OnTrial, Fastest };
    int plan;
    Index steps;
    Reason reason;
  };

  /// The seconds that each plan is predicted to take for a step; infinite for one that does not apply.
  PlanRecord(const std::vector<double> &predictions, std::initializer_list<Plan> plans);

  /// For the steps from `first` on, of a call that has `steps`.
  Decision decide(Index first, Index steps);
  /// The same, where nothing may be timed.
  Decision bestSoFar(Index first, Index steps) const;
  /// The result of a trial that decide() has asked for.
  void note(int plan, double secondsPerStep);

private:
  struct Entry {
    double predicted, measured;
    int depth;
    int started = 0, finished = 0; // trials
  };

  int best() const;
  Index trialSteps(const Entry &entry, Index first, Index steps) const;
  bool mightWin(const Entry &entry, const Entry &best, Index steps) const;

  std::vector<Entry> entries_;
  int predicted_;
  bool isWarm_ = false;
  double allowance_; // in seconds, for trials to lose
};

/// The first, unless another is clearly predicted to be faster.
int predictedPlan(const std::vector<double> &predictions);

} // namespace systole::detail
