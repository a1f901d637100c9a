// Times candidates at one call of a region, in the running program. It starts the program again when it must.
#pragma once

#include "Program.h"

namespace systole::tune {

/// The call at which a region is measured.
struct ChosenCall {
  const Space *space;
  std::int64_t number = 0, calls = 0; // among the region's, from 1
  std::int64_t order = 0;             // among all regions' calls
  Program::Call call = {};
};

/// The program does not get to the call, or the default fails there.
struct Unmeasurable : Error {
  using Error::Error;
};

class Bench {
public:
  /// With no `timeout`, a trial may take many times as long as the default's.
  Bench(const Job &job, const Compilers &compilers, std::string input, std::optional<double> timeout,
        std::function<void()> idle)
      : job_(job), compilers_(compilers), input_(std::move(input)), timeout_(timeout), idle_(std::move(idle)) {}

  /// Runs the program to its end, or from `deadline` on to a call. Of each region's sizes, it chooses the one whose
  /// calls together move the most bytes, and of those calls the first. They come in the program's order.
  std::vector<ChosenCall> survey(double deadline);

  /// This and the next two may throw Unmeasurable.
  void goTo(const ChosenCall &call);

  // At that call. Both throw TrialFailed.
  double check(const Candidate &candidate) { return runDry(candidate, true); }
  /// The median of up to `runs`, or of two if they take over `enough` seconds.
  double time(const Candidate &candidate, int runs, double enough);

private:
  const Space &spaceNamed(const std::string &name) const;
  double runDry(const Candidate &candidate, bool checks);

  const Job &job_;
  const Compilers &compilers_;
  std::string input_;
  std::optional<double> timeout_;
  std::function<void()> idle_;

  std::optional<Program> program_;
  std::map<const Space *, std::int64_t> calls_; // that it has announced
  const Space *stoppedIn_ = nullptr;
  const ChosenCall *wanted_ = nullptr;
  double patience_ = 0;
};

} // namespace systole::tune
