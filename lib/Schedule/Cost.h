// What a kernel costs, in the time that a GPU takes to issue one instruction for one lane. The constants are
// an H100's; their ratios differ little on other recent GPUs.
#pragma once

#include "systole/IR/Plan.h"

namespace systole {

constexpr int kMostRegisters = 255;

/// Prices the schedules of one dataflow.
class CostModel {
public:
  CostModel(const Dataflow &dataflow, const Plan &plan);

  int registers(const Schedule &schedule) const;
  // Each for one cell.
  double traffic() const { return traffic_; }
  double instructions(const Schedule &schedule) const;
  double systolic(const Schedule &schedule) const;
  double parallel() const;

private:
  const Dataflow &dataflow_;
  Work work_;
  double traffic_ = 0, arithmetic_ = 0, taps_ = 0;
};

} // namespace systole
