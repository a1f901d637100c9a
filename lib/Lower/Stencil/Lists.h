// The kernel that notes the cells of a list of sources or receivers, before the passes of a time loop.
#pragma once

#include "Rim.h"

namespace systole {

/// Launches it, and returns the launcher's variable for the runtime's Listing.
Code lowerListing(Host &host, const Update &update, const Repeat &loop, Boxes &boxes);
/// Its counters from the fastest on, as an entry's number has them.
std::vector<Expr> entryAxesOf(const List &list);

} // namespace systole
