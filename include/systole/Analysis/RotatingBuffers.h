// Nests in a loop with Rings are analysed on roles, which are distinct arrays in each iteration. What they touch
// over the whole loop is then told of the arrays that take those roles.
#pragma once

#include "systole/Analysis/Launches.h"

namespace systole {

/// Whether the loop, or one inside it, has a Ring.
bool holdsRing(const Loop &loop);

class RotatingBuffers {
public:
  void addAll(const std::vector<Statement> &statements);
  bool exchanges(Expr array) const;

  /// With each access to a role as one to each array, in the iterations where that has the role.
  std::vector<Access> toArrays(const std::vector<Access> &accesses) const;
  /// What is known of the arrays of these accesses, roles included.
  Knowledges toRoles(const std::vector<Access> &accesses, const Knowledges &ofArrays) const;
  /// Enters the roles in a plan that has their arrays.
  void describe(Plan &plan) const;
  void handOverBoxes(Plan &plan) const;

private:
  struct Role {
    std::vector<Expr> arrays; // in the order in which they take it
    Expr counter, trip;
  };
  std::map<Expr, Role> roles_;
};

} // namespace systole
