#pragma once

#include "Job.h"

#include <csignal>

namespace systole::tune {

struct TunerOptions {
  std::string file, input;
  std::string only; // a regular expression for the regions' labels
  double deadline;
  std::optional<double> trialTimeout;
  double trials; // for each region: a number or, up to 1 and `isShare`, a share of its candidates
  bool isShare;
  unsigned cores;
  bool onlyCompiles;
};

/// A signal handler sets it, and the tuner then stops as it does when its time is up.
inline volatile std::sig_atomic_t isInterrupted = 0;

/// Searches each region that the program calls, and keeps the tuning file up to date after every trial. False if one
/// is left without a pick.
bool tune(const Job &job, const TunerOptions &options);

} // namespace systole::tune
