// Scalars that outlast a kernel, or pass from cell to cell, are elements of temporary arrays. Every later stage can
// then treat them as it treats the user's.
#pragma once

#include "systole/IR/Region.h"

namespace systole {

struct Element {
  Expr array, bytes;
  Type type;

  Expr read() const;
  Store write(Expr value, Site site) const;
};

/// An element of its own for each iteration of the loops around it, as far as their sizes are known. The same `loop`
/// and `number` give the same array.
Element temporaryElement(const std::string &name, Type type, const std::vector<Expr> &counters, int loop, int number);
/// In an array like no other.
Element temporaryElement(const std::string &name, Type type, const std::vector<Expr> &counters = {});

/// For each cell, where it goes in a list. No two cells that go there have the same.
Element placesInList(const std::string &name, Type type, const std::vector<Expr> &counters);
bool holdsPlacesInList(Expr array);

/// An array that the source declares inside the region. It too exists only on the device, but holds no scalars.
Expr localArray(const std::string &name);
bool isLocalArray(Expr array);

/// The temporary arrays that `e` reads.
std::vector<Expr> temporariesIn(Expr e);

/// Lets the iterations of a loop that runs in order reuse their temporary elements.
void shareTemporaries(Loop &loop);
/// Drops the stores to temporary arrays, and the variables of folds, on which no result depends.
void dropUnusedValues(Region &region);

/// Whether a Fold runs over so much data that one thread should not be left alone with it.
bool isLongFold(Expr node);

} // namespace systole
