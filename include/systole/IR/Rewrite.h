// Walks over expressions. Each visits a shared node once.
#pragma once

#include "systole/IR/Expr.h"

#include <functional>
#include <map>
#include <span>

namespace systole {

/// Rewrites from the leaves up, and remembers results across calls.
class Rewriter {
public:
  using Rule = std::function<Expr(Expr)>;
  /// `after` sees each node with its operands rewritten. `before` sees the original first, and may
  /// replace it outright; otherwise it returns an empty Expr.
  explicit Rewriter(Rule after, Rule before = {}) : after_(std::move(after)), before_(std::move(before)) {}
  Expr operator()(Expr e);

private:
  Rule after_, before_;
  std::map<Expr, Expr> done_;
};

using Substitution = std::map<Expr, Expr>;
/// Replaces free variables or host scalars, all at once.
Rewriter substituter(Substitution substitution);
inline Expr substitute(Expr e, Substitution substitution) { return substituter(std::move(substitution))(e); }

/// Changes an access's array and address.
using Move = std::function<void(Expr &array, Expr &bytes)>;
Rewriter movingLoads(Move move);

/// Calls `enter` on each node, parents first, and goes below those for which it returns true.
void walk(std::span<const Expr> roots, const std::function<bool(Expr)> &enter);
inline void walk(Expr root, const std::function<bool(Expr)> &enter) { walk({&root, 1}, enter); }
std::vector<Expr> collect(std::span<const Expr> roots, Op op);
inline std::vector<Expr> collect(Expr root, Op op) { return collect({&root, 1}, op); }
/// Those in the address of a load do not count.
std::vector<Expr> paramsOutsideLoads(Expr root);
/// The host scalars that an expression is computed from.
std::vector<Expr> hostScalarsOf(std::span<const Expr> roots);

/// Whether the contents of arrays may decide its value.
bool isData(Expr e);
/// Whether they may decide if, or where, the array is read.
bool dataDecidesReads(std::span<const Expr> roots, Expr array);
/// The node for the last value of a fold's variable, even where result() would simplify it.
Expr resultOf(Expr fold, size_t variable);

/// How many values a counter takes, if that is a constant.
std::optional<std::int64_t> tripsOf(Expr counter);
/// How many trips of a fold follow the current one.
Expr tripsAfter(const Fold &fold);
/// The final value of each variable of a fold with constant trips, written out.
std::vector<Expr> unroll(const Fold &fold);
/// Whether a fold has constant trips, and is of a bearable size when they are written out. Each of four nested loops
/// may be short, and all of them not.
bool fitsWrittenOut(const Fold &fold);
/// Writes out the folds that `wanted` picks, which must have constant trips.
Rewriter unroller(std::function<bool(const Fold &)> wanted);

} // namespace systole
