// What a statement that stays on the host may do to the arrays that the regions around it keep on the GPU. Every answer
// errs on the safe side.
#pragma once

#include "Pragmas/Marked.h"

namespace systole {

struct HostEffects {
  /// One object or one container's elements, as expressions that may be evaluated just before the statement.
  struct Access {
    std::string address, bytes; // without a size, it is a string that is read up to its null
    bool writes;
    bool operator==(const Access &) const = default;
  };
  std::vector<Access> accesses = {}; // what an address is loaded from comes before it
  bool touchesText = false;          // in a std::string
  bool readsAny = false, writesAny = false;
  bool isUnknown = false; // it runs code that is out of sight
  bool rewritesAVector = false;
  bool exchanges = false; // ghost cells, which it can do on the GPU

  bool operator==(const HostEffects &) const = default;
  bool empty() const { return *this == HostEffects(); }
  bool movesAll() const { return readsAny || writesAny || isUnknown; }
};

HostEffects effectsOf(const clang::Stmt *code, clang::ASTContext &context);

/// Those of a call up to the start of the function's body.
HostEffects effectsOfArguments(const clang::CallExpr *call, clang::ASTContext &context);

/// Those of `code` apart from the body of one call in it. They are unknown if it enters another function too, which
/// might take the scope that is meant for this one.
HostEffects effectsAround(const clang::CallExpr *call, const clang::Stmt *code, clang::ASTContext &context);

/// Those of the end of a variable's life, which for the runtime is a write to all of it.
HostEffects effectsOfEnding(const clang::VarDecl *variable, clang::ASTContext &context);

} // namespace systole
