// What the passes towards the plain form ask of statements, and do to them.
#pragma once

#include "systole/IR/Rewrite.h"
#include "systole/Polyhedral/Accesses.h"
#include "systole/Transform/PlainForm.h"

namespace systole {

using Reading = std::map<Expr, Polynomial>;

/// With these values for host scalars, and checks that they have them.
PlainForm withValues(PlainForm form, const Reading &reading, PlainForm::Worth worth);

/// Those of its statements and of its live-outs, but none of temporary arrays.
std::vector<Access> userAccessesOf(const Region &region);
std::vector<Access> userAccessesOf(const std::vector<Statement> &statements);

/// The terms of an address that no counter moves.
inline Polynomial invariantPartOf(const Polynomial &address) { return coefficientsOf(address)[{}]; }

/// Whether `counter` moves the address by a stride of its own, and not only by way of a remainder or the like.
bool movesWith(const Access &access, Expr counter);

/// Whether the nests in it sweep the same cells again in each of its iterations.
bool isTimeLoop(const Loop &loop);

/// Whether its inner loops store other cells in each of its iterations.
bool isOverRows(const Loop &loop);

/// The arrays that its inner loops fill, and whose subscripts do not move with it.
std::set<Expr> rowBuffersOf(const Loop &loop);

struct UsedArrays {
  std::set<Expr> read, written;

  explicit UsedArrays(const Statement &statement);
  /// Whether either writes an array that the other uses.
  bool conflictsWith(const UsedArrays &other) const;
};

/// The statements of a loop, as its iteration number `trip` runs them. Its rings have had as many `turns`.
std::vector<Statement> iterationOf(const Loop &loop, Expr trip, std::int64_t turns);

/// With the condition in the guard of each load.
Rewriter guardingLoads(Expr condition);
std::vector<Statement> guardedBy(Expr condition, std::vector<Statement> statements);

/// The analysis tells loops apart by their counters, so each copy of one needs its own.
void renewCounters(std::vector<Statement> &statements);

} // namespace systole
