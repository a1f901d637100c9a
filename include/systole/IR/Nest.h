// Perfectly nested loops around one body: the work of one kernel.
#pragma once

#include "systole/IR/Region.h"

namespace systole {

struct NestLoop {
  Expr counter;
  bool descending = false;
  Site site;
  bool serial = false; // each thread runs it, in the source's order
};

struct Nest {
  std::vector<NestLoop> loops; // outermost first
  Body body;

  Site site() const { return loops.empty() ? body.stores.front().site : loops.front().site; }
  std::vector<Expr> counters() const;
  /// Whether `e` can differ between its cells.
  bool varies(Expr e) const;
  /// Rewrites its counters and its body.
  void rewrite(const std::function<Expr(Expr)> &rule);
};

/// The nest that a statement is, if no loop in it holds more than one statement.
std::optional<Nest> asNest(const Statement &statement);
Statement asStatement(const Nest &nest);

} // namespace systole
