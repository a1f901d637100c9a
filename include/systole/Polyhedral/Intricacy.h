// How hard an expression is for isl. Its time grows exponentially with each of these counts, and its count of
// operations does not keep up, so a budget alone cannot stop it in time. What is too hard is therefore never given to
// it.
#pragma once

#include "systole/IR/Plan.h"

namespace systole {

/// As the test of a disc does, `i * i + j * j <= r * r`. That is as unknown to isl as the data is.
bool multipliesCounters(Expr condition);

class Intricacy {
public:
  Intricacy() = default;
  explicit Intricacy(Expr e) { add(e); }

  void add(Expr root, std::int64_t factor = 1);
  bool suits(Precision precision) const;
  /// A store that cannot be placed is refused, so its subscript is allowed more, at any precision.
  bool suitsStore() const { return divisions_ <= 7; }
  /// Orders expressions from the easiest.
  int weight() const { return 4 * divisions_ + choices_; }

private:
  std::set<Expr> seen_;
  std::set<std::pair<Expr, Expr>> divided_; // a quotient and its remainder count once
  int divisions_ = 0; // each gives a set another dimension; weighted by its divisor and its factor
  int choices_ = 0;   // each may double a set's pieces
  int scalars_ = 0;   // other than the sizes of loops; each may double the cases of a bound
};

} // namespace systole
