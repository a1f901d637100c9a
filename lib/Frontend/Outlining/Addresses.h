// Which of the objects that a host statement touches can be named just before it, and in what words. For
// `if (k < n) sum += u[k];` that is `&(u[k])`, which loads only variables; for `u[next[k]]` under that test it is not.
#pragma once

#include "HostEffects.h"

namespace systole {

/// A walk through the statement keeps the members up to date.
class Addresses {
protected:
  explicit Addresses(clang::ASTContext &context) : context_(context) {}

  /// Whether this is all or part of an object that the statement itself makes.
  bool isOwn(const clang::Expr *object) const;
  /// A scalar variable is never resident, as the runtime keeps nothing so small. Nor is what an assignment or the
  /// library gives a reference to, unless it was accessed as an operand.
  bool mayBeResident(const clang::Expr *object) const;
  /// Whether its address depends on no variable's value.
  bool isFixed(const clang::Expr *object) const;
  /// Whether its address can be worked out before the statement, with no effect and no fault.
  bool canName(const clang::Expr *object) const;
  /// It may load variables and their members.
  bool canEvaluate(const clang::Expr *value) const;
  /// Empty unless the host file can repeat it at the statement.
  std::string textOf(const clang::Expr *e) const;
  static bool isPart(const clang::MemberExpr *member);
  /// `tiles[t]` for `tiles[t].edges[k]`, and `p->size` for `p->size.x`.
  const clang::Expr *wholeOf(const clang::Expr *object) const;
  /// Whether it is a call such as `u(y, x)`, which may be made once more before the statement.
  bool isPlainAccess(const clang::Expr *object) const;
  /// `u.front()` or `u.back()`.
  std::optional<HostEffects::Access> endOfContainer(const clang::Expr *object, bool writes) const;
  /// All of `a`, for `a[i]` or for the `e` of `for (int &e : a)`.
  std::optional<HostEffects::Access> variableAround(const clang::Expr *object, bool writes) const;

  clang::ASTContext &context_;
  std::set<const clang::VarDecl *> own_; // declared by the statement or its callees
  int depth_ = 0;                        // of calls
  bool isGuarded_ = false;               // what is being visited may not run
};

} // namespace systole
