// The choice between ways to run a nest, a pipeline or a time loop, all of which give the same bits. It starts with the
// one that is predicted for the call, times the program's own work, and keeps the fastest. See src/plans/record.h.
#pragma once

#include <systole/call.h>

namespace systole {

struct Plan {
  enum Kind : std::uint8_t {
    Fused,      // a march through several nests or steps
    Stationary, // steps on tiles that stay in registers
    Sweeps,     // a kernel for each nest
    Parallel    // the same, with one thread for each cell
  };

  Kind kind;
  double cost;    // of a cell in one step, in the time that a multiprocessor takes to issue an instruction for one lane
  double latency; // in cycles for each step, however few the cells
  int depth = 1;  // the steps in a pass; zero if the plan does not apply
};

/// Plans that regroup a sum differ in its last bits, so only the prediction may choose between them.
enum class Timing : std::uint8_t { Timed, Predicted };

/// Its address stands for one choice in the program.
struct Place {};

namespace detail {
class Trial;
}

/// A nest, a pipeline, or some steps of a time loop, that one plan takes. What is launched while it lives may be timed.
class Leg {
public:
  /// Of a loop with this many steps, from step `first` on. It goes to the last, unless choose() ends it sooner.
  explicit Leg(Call &call, Index first = 0, Index steps = 1);
  Leg(const Leg &) = delete;
  Leg &operator=(const Leg &) = delete;
  ~Leg();

  /// The first plan is the one for a large grid. Returns the number of the one to run, from zero.
  template <class Grid>
  int choose(const Place &place, const Grid &grid, std::initializer_list<Plan> plans, Timing timing = Timing::Timed) {
    Index sides[kMaxAxes] = {1, 1, 1};
    int axis = 0;
    for (const auto &side : grid.sides)
      sides[axis < kMaxAxes - 1 ? axis++ : axis] *= side.size();
    return chooseFor(&place, sides, plans, timing);
  }

  const Plan &plan() const { return plan_; }
  Index end() const { return end_; }
  /// Whether it has ended with a pass, and another leg follows.
  bool handsOver(Index done) const { return done == end_ && done < steps_; }

  static constexpr int kMaxAxes = 3;

private:
  int chooseFor(const void *place, const Index (&sides)[kMaxAxes], std::initializer_list<Plan> plans, Timing timing);

  detail::CallState &call_;
  const Leg *outer_;
  Index first_, steps_, end_;
  Plan plan_ = {Plan::Sweeps, 0, 0};
  bool hasChosen_ = false;
  detail::Trial *trial_ = nullptr;
};

} // namespace systole
