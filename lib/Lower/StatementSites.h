// Which statement of the source computes a value, so that a profiler can show its instructions there.
#pragma once

#include "systole/IR/Expr.h"

#include <map>

namespace systole {

struct Plan;

class StatementSites {
public:
  StatementSites() = default;
  explicit StatementSites(const Plan &plan);

  /// None where several statements compute it, or nothing in it has a site.
  Site of(Expr e);

private:
  std::map<Expr, Site> known_;
};

} // namespace systole
