// Whether what a region leaves in a variable matters afterwards. It is dead only if all its uses are known and none
// can see that value; see Uses.h.
#pragma once

#include "Pragmas/Marked.h"

namespace systole {

/// For a variable that the region itself declares, whether anything after the region names it.
bool isLiveAfter(const clang::ValueDecl *variable, const Marked &marked);

/// The same for the elements of a std::vector.
bool areElementsLiveAfter(const clang::ValueDecl *vector, const Marked &marked);

} // namespace systole
