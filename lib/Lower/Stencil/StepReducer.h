// What a time loop's scalars add to its passes: a total for each step, and the kernel that does their algebra.
#pragma once

#include "Routine.h"

namespace systole {

class StepReducer {
public:
  StepReducer(Host &host, const Fusion &fusion, const Repeat &loop);

  /// The struct of a step's totals.
  const std::string &type() const { return record_.name; }
  /// The launcher's memory for passes of this depth, by a march and perhaps a rim.
  void declare(const Code &depth, const Code &march, const std::optional<Code> &rim) const;
  /// Gives a kernel its tally, by this method of the runtime's StepTotalling.
  Code passTo(Routine &kernel, const char *method) const;
  /// Launches the kernel that follows a pass. One that ran ahead ends the call.
  void finish(const Code &firstStep, const Code &depth);

private:
  void finishStep(Writer &writer, const Code &step, const std::optional<Code> &tally, const Code &log) const;

  Host &host_;
  const Fusion &fusion_;
  const NestLoop &loop_;
  std::vector<Expr> results_; // that are kept for each step
  Record record_;
  Code totalling_, log_;
};

} // namespace systole
