// The seconds that a step of a plan should take on this GPU, and the log against which that is fitted.
#pragma once

#include "../call/report.h"

#include <systole/plans.h>

#include <vector>

namespace systole::detail {

class Forecast {
public:
  Forecast(Site site, double cells, std::initializer_list<Plan> plans);

  /// For each plan. Infinite for one that does not apply.
  std::vector<double> seconds() const;
  /// Appends a trial to the file that SYSTOLE_TIMINGS names, if it is set.
  void log(int plan, double measured) const;

private:
  /// For a step on all cells. It asks CUDA, so a call that has a record never does.
  double secondsPerCost() const;

  Site site_;
  double cells_;
  std::initializer_list<Plan> plans_;
};

const char *nameOf(Plan::Kind kind);

} // namespace systole::detail
