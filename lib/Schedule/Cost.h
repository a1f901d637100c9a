// What a march costs, in the time that a GPU takes to issue one instruction for one lane.
#pragma once

#include "systole/IR/Plan.h"

namespace systole {

constexpr int kSharedBytesForTables = 16 << 10;

/// The loads or stores that a lane needs for its cells.
int accessesOf(const Stream &stream, int cells);
/// What each thread of a block with this many warps can have.
int registersFor(int warps, const Target &target);
/// For the operation itself, on its pipe.
double instructionsOf(Expr e, const Target &target);
/// For the arithmetic of a cell, and for the loads that it makes on its own.
double instructionsOf(const std::vector<Expr> &roots, const Plan &plan);

/// Prices the schedules of one graph.
class CostModel {
public:
  CostModel(const StageGraph &graph, const Plan &plan);

  int registers(const Schedule &schedule) const;
  // Each for one cell of one time step.
  double traffic() const { return traffic_; }
  double arithmetic() const { return arithmetic_; }
  double instructions(const Schedule &schedule) const;
  /// It takes the schedule's word for the registers.
  double systolic(const Schedule &schedule) const;
  double parallel() const;
  /// What the patches of a typical grid add.
  double patches(const Rim &rim, int steps) const;

private:
  double redundancy(const Schedule &schedule) const;
  double stalls(const Schedule &schedule) const;

  const StageGraph &graph_;
  const Target &target_;
  const Target::March &costs_;
  std::vector<std::optional<Reach>> rowsWithSeams_; // by stage: those of its taps that lie off the middle row
  double traffic_ = 0, arithmetic_ = 0, taps_ = 0;
  double lines_ = 0; // of the L1 cache, that a warp with one thread for each cell loads: three for a tap of `in[3 * x]`
  double shared_ =
      0; // the part of the arithmetic that serves all of a lane's cells: loads, and the start of a sliding sum
  double sliding_ = 0; // the registers of what nvcc keeps from one of a lane's cells for the next
  int divided_ = 0;    // the registers of the widest value that is divided
};

} // namespace systole
