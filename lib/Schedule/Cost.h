// What a kernel costs, in the time that a GPU takes to issue one instruction for one lane. The constants are
// an H100's; their ratios differ little on other recent GPUs.
#pragma once

#include "systole/IR/Plan.h"

namespace systole {

constexpr int kMaxRegisters = 255;
constexpr double kPerByte = 11;                // 32.7 T instructions against 3.0 TB, each second
constexpr double kPerThread = 60, kPerTap = 4; // The cache serves a quarter as many lanes as the ALUs.

/// Arithmetic and traffic overlap, but not perfectly.
double overlapped(double a, double b);
/// The loads or stores that a lane needs for its cells.
int accessesOf(const Stream &stream, int cells);

/// What each thread of a block with this many warps can have.
inline int registersFor(int warps) { return std::min(kMaxRegisters, 2048 / ((warps + 3) / 4 * 4) / 8 * 8); }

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
  /// For one iteration, where the dataflow is that of this chain.
  double fused(const Chain &chain, const Schedule &schedule) const;
  int fusedRegisters(const Schedule &schedule) const;

private:
  int heldResults(const Schedule &schedule) const;

  const Dataflow &dataflow_;
  Work work_;
  int edgeChoices_ = 0; // in registers, for one cell
  double traffic_ = 0, arithmetic_ = 0, taps_ = 0;
};

} // namespace systole
