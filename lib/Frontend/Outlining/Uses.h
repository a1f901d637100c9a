// Every use of a variable, and what each may do with it. A use is harmless only if it is on a short list.
#pragma once

#include "Clang.h"

namespace systole {

using Path = std::vector<const clang::Stmt *>; // from a node outwards

struct Uses {
  std::vector<Path> mentions;    // also those in types, lambdas, local classes and a constructor's initialisers
  std::vector<Path> unevaluated; // as in sizeof and decltype
  Path declaration;              // empty for a parameter
};

/// For a variable that belongs to a function.
const Uses &usesOf(const clang::VarDecl *variable);

/// Whether the address of the variable, or of a part of it, could outlive the expression around the mention.
bool mayLeak(const Path &mention);

/// Whether the program could reach the variable without naming it: through an address that has leaked, from a
/// constructor, or at the end of its life. Mentions inside the statements in `apartFrom` do not count.
bool mayBeReachedUnnamed(const clang::VarDecl *variable, llvm::ArrayRef<const clang::Stmt *> apartFrom = {});

/// The same for the elements of a std::vector, whose own members its destructor reads.
bool mayReachElementsUnnamed(const clang::VarDecl *vector, llvm::ArrayRef<const clang::Stmt *> apartFrom);

/// Whether the variable belongs to a function, and keeps the value that it starts with.
bool isOnlyRead(const clang::VarDecl *variable);

} // namespace systole
