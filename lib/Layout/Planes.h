// The planes that stand in for one grid of records: their shape, and the launches that convert to and from them.
#pragma once

#include "Records.h"
#include "systole/Polyhedral/Footprints.h"

namespace systole {

class Planes {
public:
  /// Throws a Refusal if the records that are used have no bounds.
  Planes(Model &model, const Records &records, Arrangement arrangement, const Plan &source);

  /// That different subscripts are different records, and that all which may be read lies where it is safe to read.
  Expr when() const { return when_; }
  bool replaces(Expr array) const { return planes_.contains(array); }
  /// By member.
  const std::map<std::int64_t, Expr> &planesOf(Expr array) const { return planes_.at(array); }
  /// The plane and the place in it that stand in for these.
  std::pair<Expr, Expr> translate(Expr array, Expr bytes) const;

  /// Marks the planes in a plan that was made from them, and says how large they are.
  void describe(Plan &plan) const;
  /// Enters one of the user's arrays in the scheduled plan. `accesses` are all to it, roles included, in order.
  void addConversions(Expr array, const std::vector<Access> &accesses, Plan &plan, std::vector<Launch> &before,
                      std::vector<Launch> &after) const;

private:
  void chooseStrides();
  Expr addressOf(const std::vector<Expr> &subscripts, Type type) const;
  /// One of the user's arrays, as conversions see it.
  struct Original {
    Expr array;
    std::pair<Expr, Expr> span;          // the bytes that may be loaded
    std::set<std::int64_t> skipped = {}; // members of which the loop may skip some cells
    Expr before = {};                    // keeps their old values, which show the cells that it has written
  };
  Launch conversion(const Original &original, const Box &box, const std::set<std::int64_t> &members, bool fills,
                    Plan &plan) const;

  Model &model_;
  const Records &records_;
  Arrangement arrangement_;
  const Plan &source_;
  Layout layout_;
  Box box_; // around every record that is used
  Expr when_;
  std::map<Expr, std::map<std::int64_t, Expr>> planes_; // of each array and role
  std::map<Expr, Expr> blocks_;                         // of each array
  std::vector<size_t> order_;                           // of the dimensions, from the one along a row
  std::map<int, std::vector<Expr>> strides_;            // in elements, by their size and then by dimension
  std::vector<std::pair<Expr, Expr>> pitches_;
  std::map<std::int64_t, Expr> offsets_; // of each member's rows in a block
};

} // namespace systole
