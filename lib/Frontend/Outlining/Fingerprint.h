// Tells whether a loop is still the one that was tuned.
//
// Users commit fingerprints, so the recipe is part of the tuning file's format. It takes the user's tokens as written,
// and facts about them that the language defines, in a spelling of its own. Nothing comes from Clang's printers, from
// the order of its syntax tree, from Systole's IR or from the text of a system header.
#pragma once

#include "Pragmas/Marked.h"

namespace systole {

/// Covers the statements, the functions that were `inlined` into them, and the macros, constants and types of both.
std::string fingerprintOf(const Marked &marked, llvm::ArrayRef<const clang::FunctionDecl *> inlined,
                          clang::Preprocessor &preprocessor);

/// As in "solver::Grid::relax". A lambda goes by the function around it.
std::string plainNameOf(const clang::FunctionDecl *function);

} // namespace systole
