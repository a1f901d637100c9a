// Nests in which a cell needs what earlier cells computed.
//
// By the time they are analysed, a scalar that a loop carries is an element of a temporary array, so `sum += x` and
// `sums[y] += x` are the same thing: a store whose address stands still while some loops run.
#pragma once

#include "systole/IR/Nest.h"
#include "systole/IR/Stream.h"

#include <map>
#include <set>

namespace systole {

/// A value that passes from each cell to the next in a register.
struct Carry {
  Expr self, initial, next;
  std::optional<Store> home;   // where its last value goes, which `self` stands for
  bool mayBeUntouched = false; // the data may keep every cell from storing to the home
  /// The store of `last` to the home, where the carry began as `first`.
  Store storeHome(Expr first, Expr last) const;
};

/// Whether two values of one type differ in some bit.
Expr bitsDiffer(Expr a, Expr b);

/// Carries as an associative operation, which may therefore be grouped in any way. Each cell gives a term, made of
/// parts, and so does any run of cells.
struct Accumulation {
  struct Part {
    Expr left, right; // variables: the part in two runs of cells
    Expr identity, combined;
  };
  std::vector<Part> parts;
  std::vector<Carry> carries;
  std::vector<Expr> after; // by carry: its value after the run `left`, if it was `self` before

  /// Whether its last bits depend on how the cells are grouped.
  bool rounds() const;
};

/// An Accumulation whose every prefix is used. Each line of cells has its own.
struct Scan {
  Accumulation accumulation;
  std::vector<Expr> terms;     // by part
  std::vector<NestLoop> along; // outermost first
  std::vector<Expr> lines;     // the other counters
  Body body;                   // on the carries' `self`
  int cells = 1;               // per lane
};

/// Lines of cells that run in the source's order, one in each lane. Lane l does cell t - skew * l of its line in step
/// t, so that what it needs of the lines before has been computed. Lines that need nothing of each other have no skew.
///
/// A Tap's operands are offsets in lines and in steps. Its value is an input's number, or -1 - an output's. An Inside
/// says whether an element (array, bytes) is in its array's span, which is all that taps can give.
struct Wavefront {
  static constexpr int kFarthestLine = 4, kFarthestCell = 16; // from a cell, that a tap may be

  /// The elements array[origin + line * lineStride + cell * cellStride], counting both from the first that runs.
  struct Grid {
    Expr array;
    Type type;
    Expr origin, lineStride, cellStride;
    bool isAlongCells; // which of the two is closer in memory
  };
  /// What an array held before the nest.
  struct Input : Grid {
    std::set<int> lines; // that taps use
    Reach steps;
    bool isOnlyBorder = false; // only cells outside the nest are used
  };
  struct Output : Grid {
    Expr value;
    bool isMasked = false;   // and so stored cell by cell, by `body`
    Expr border = {};        // what stands for a result outside the nest, if taps use any
    std::map<int, int> ages; // by how many lines back: the oldest result that taps use, in steps

    int depth() const { return ages.empty() ? 0 : ages.rbegin()->first; }
  };

  NestLoop lines, cells;
  std::vector<Expr> batches;
  int skew = 0;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  std::vector<Carry> carries;
  Body body; // what is not an output

  int chunk = 32; // steps whose cells pass through shared memory together
  int ahead = 1;  // chunks that are on their way
  int sweeps = 1; // iterations of the loop around it that one launch makes, each following the one before
};

/// With the padding that a struct of its parts has.
int bytesOf(const Accumulation &accumulation);
int sharedBytesOf(const Wavefront &wavefront);

/// What the carries' first and last values are made from.
std::vector<Expr> expressionsOf(const Accumulation &accumulation);
std::vector<Expr> expressionsOf(const Scan &scan);
std::vector<Expr> expressionsOf(const Wavefront &wavefront);

} // namespace systole
