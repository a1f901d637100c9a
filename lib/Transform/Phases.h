// The expressions by which a loop's body depends on its counter modulo a small period, such as `(t + 1) % 3`.
#pragma once

#include "systole/IR/Region.h"
#include "systole/IR/Rewrite.h"

namespace systole {

/// Each iteration is in the phase after that of the one before.
struct Phases {
  struct Turn {
    std::int64_t first, step; // the value in phase 0, and what each phase adds, modulo the period
  };
  std::int64_t period = 0; // if there are none
  std::map<Expr, Turn> turns;
  Expr start;   // the phase of the first iteration
  Expr assumed; // that no remainder is negative, and that no counter wraps around

  Substitution valuesIn(std::int64_t phase) const;
};

/// Unless it `mayAssume`, only those that start in phase 0 and assume nothing.
Phases phasesOf(const Loop &loop, bool mayAssume);

/// Has the call check what they assume.
void checkPhases(const Phases &phases, const Loop &loop, std::vector<Check> &checks);

std::vector<Expr> expressionsIn(const std::vector<Statement> &statements);

} // namespace systole
