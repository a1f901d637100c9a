// Passes over regions and nests. Each has a file of its own, which says more.
#pragma once

#include "systole/IR/Nest.h"

namespace systole {

/// Refuses a region that would keep the later stages, or nvcc, busy for minutes.
void checkSize(const Region &region);

/// Keeps the body of a loop that exchanges buffers once, with Rings.
void findRotatingBuffers(Region &region);

/// Has the host fetch the integers that bounds and subscripts read from fixed places, as in `dims[0]`.
void hoistSizes(Region &region);

/// The same, and for every other element that all cells read alike, such as `weights[0]`.
void hoistElements(Region &region);

/// Rewrites a pitch in bytes as a number of elements times their size.
void countPitchesInElements(Region &region);

/// Three statements in place of a body: one that starts a fold's variables, the fold as a nest, and the rest. They
/// stand inside loops with these counters.
std::vector<Statement> openFold(Body body, Expr node, const std::vector<Expr> &counters);
/// Opens the long folds in these statements that are in no loop over many cells.
std::vector<Statement> openLoneFolds(const std::vector<Statement> &statements);

/// Makes two nests of one that appends to a list under a test.
std::vector<Statement> numberAppends(const std::vector<Statement> &statements);

/// Makes two loops of one that runs over w * h cells and divides its counter by w.
void splitFlatLoops(Region &region);

/// Has each element collect its own terms, where cells add to the elements of a window or of their neighbours.
void gatherScatters(Region &region);

/// Writes out the tap loops whose counters reach an offset or a guard in a way that is not linear.
/// A padded window keeps its loops for the sake of a test, which would still depend on its size.
void unrollIrregularFolds(Region &region, bool isPadded = false);

/// Makes a choice among reads of each read whose place the data chooses among a few.
void splitChosenReads(Region &region);

/// Decides, once and for all mappings, which operations are fused or regrouped.
void placeRounding(Region &region, FpMode mode);

/// A copy of a region whose windows have constant sizes.
struct Specialisation {
  Expr when;
  std::string qualifier; // says that; empty for the region itself
  Region region;
  bool isPadded = false;
};
/// The common cases of a window whose size is known only at run time.
std::vector<Specialisation> specialiseWindows(Region region);

/// The same cells without one loop over tiles. Only valid if they may run in any order.
std::optional<Nest> untile(const Nest &nest);

/// Turns serial loops that keep updating one element into a fold in each cell. False unless all of them do. Their trips
/// must be constant, unless they `allRun` wherever the store's guard holds.
bool foldSerialLoops(Nest &nest, bool allRun = false);

} // namespace systole
