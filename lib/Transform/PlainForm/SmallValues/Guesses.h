// Each gives the likely values of one kind of argument, or nothing if the code has none.
#pragma once

#include "PlainForm/Statements.h"

namespace systole {

/// The variables with which some loop gets longer.
std::set<Expr> sizesOf(const Access &access);

/// In `in[y * s + j * d]`, with a cell y and a tap j, s is a stride and d a dilation.
std::vector<Reading> tapSpacingsOf(const std::vector<Access> &accesses);

/// Where `p = image + x * channels` is read at p[0] to p[2], a pixel most likely has three channels, or four.
std::vector<Reading> pixelSizesOf(const std::vector<Access> &accesses);

/// A loop of `g` trips fills ghost layers if it runs along a side of the main nest, or that lies `g` cells in. They are
/// most likely as deep as it reads, or one more.
std::vector<Reading> ghostDepthsOf(const Loop &timeLoop);

} // namespace systole
