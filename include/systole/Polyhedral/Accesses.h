// The elements that loads and stores touch, as isl sets.
#pragma once

#include "systole/Polyhedral/Delinearisation.h"
#include "systole/Polyhedral/Model.h"

namespace systole {

struct Access {
  Expr array, bytes, guard;
  Type type;
  bool writes = false;
  Site site;
  std::vector<NestLoop> loops; // all of those around it, outermost first
  size_t body = 0;             // which body it is in, in the order of the source
  bool earlier = false;        // see LoadTime
  bool isSpeculative = false;  // kernels may make it where the source does not

  std::vector<Expr> counters() const { return Nest{loops, {}}.counters(); }
};

/// Loads first. Reads of constant tables are left out.
std::vector<Access> accessesOf(const Body &body, const std::vector<NestLoop> &loops, size_t bodyNumber = 0);
std::vector<Access> accessesOf(const std::vector<Statement> &statements, const std::vector<NestLoop> &outer);
std::map<Expr, std::vector<Access>> byArray(const std::vector<Access> &accesses);

/// A condition on counters alone, which holds wherever this one may.
Expr whereItMayHold(Expr condition);

/// Subscripts, with the counters still as parameters.
struct Touched {
  isl::set may;
  isl::set must; // those that it touches whatever the data
  bool exact;    // the two are the same
};

/// Some accesses to one array, in common dimensions.
class Layout {
public:
  /// Subscripts count `unit` bytes. The loops over cells give it dimensions, and so do any other `counters`.
  Layout(Model &model, const std::vector<Access> &accesses, int unit, std::set<Expr> counters = {});

  size_t dimensions() const { return strides_.size(); }
  Touched touchedBy(const Access &given) const;
  /// With this layout's strides; nothing if the set is unbounded.
  std::optional<Box> boxAround(const isl::set &subscripts) const;
  /// Just the elements that a store writes, if they are evenly spaced along each dimension.
  std::optional<Box> latticeOf(Access store) const;
  /// The same for these subscripts.
  std::optional<Box> latticeOf(const isl::set &subscripts) const;
  /// The same elements in a closer box. Unless they have its corners already, each tile's number is folded into the
  /// subscript of its cells; likewise a step and its phase.
  isl::set tightened(const isl::set &subscripts) const { return foldTiles(subscripts).subscripts; }
  /// If no two subscripts in any one of these boxes name one element, no two in the set do. None if it is unbounded.
  std::vector<Box> distinctBoxesOf(const isl::set &subscripts) const;

private:
  struct Folded {
    isl::set subscripts;
    std::map<int, int> firsts; // for each dimension that others are folded into, the outermost of those
  };
  Folded foldTiles(const isl::set &original) const;

  Model &model_;
  int unit_;
  std::vector<Polynomial> strides_;
};

inline int unitOf(const ArrayPlan &array) { return bytesOf(array.type); }

} // namespace systole
