// The kernel that ends a pipeline in place, by copying home what its march and its rim have set aside.
#pragma once

#include "Rim.h"

namespace systole {

/// Declares the runtime's Fringes under the name `fringes`.
void declareFringes(Host &host, const Fusion &fusion, const Code &fringes, const Code &tiling, const Code &written);
/// `asides` has the launcher's code for each second array.
void copyFringes(Host &host, const Fusion &fusion, const Code &fringes, Boxes &boxes,
                 const std::map<Expr, Code> &asides);

} // namespace systole
