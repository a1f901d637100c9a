#include "systole/Analysis/Marks.h"

#include "Markers.h"
#include "systole/Analysis/Analysis.h"
#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {
namespace {

bool needsMarks(Expr pointer, const ArrayPlan &array) {
  return (array.has(Touch::MayWrite) || array.has(Touch::Scatters)) && !array.isScratch && !pointer.is(Op::Temporary);
}

/// Follows each store to a masked array by one to its marks.
class MarkAdder {
public:
  explicit MarkAdder(const Plan &plan) {
    for (const auto &[pointer, array] : plan.arrays)
      if (needsMarks(pointer, array))
        masked_.insert(pointer);
  }

  void addTo(std::vector<Statement> &statements) {
    for (Statement &statement : statements)
      std::visit([&](auto &kind) { addTo(kind); }, static_cast<Statement::variant &>(statement));
  }

  /// By array or role.
  std::map<Expr, Expr> marks;

private:
  void addTo(Body &body) {
    for (const Store &store : std::vector(body.stores))
      if (masked_.contains(store.array) && !usesOldValue(store))
        body.stores.push_back({marksOf(store.array), store.bytes, markFor(store.value), store.guard, store.site});
  }

  void addTo(Loop &loop) {
    for (const Ring &ring : loop.rings)
      if (std::ranges::any_of(ring.arrays, [&](Expr array) { return masked_.contains(array); }))
        masked_.insert(ring.roles.begin(), ring.roles.end());
    addTo(loop.statements);
    for (Ring ring : std::vector(loop.rings))
      if (std::ranges::any_of(ring.roles, [&](Expr role) { return marks.contains(role); })) {
        for (std::vector<Expr> *names : {&ring.roles, &ring.arrays})
          for (Expr &name : *names)
            name = marksOf(name);
        loop.rings.push_back(ring);
      }
  }

  /// While they are analysed they have their array's name, which is the one that a failed check must give.
  Expr marksOf(Expr array) {
    Expr &known = marks[array];
    return known ? known : known = fresh(Op::Param, Type::Pointer, array->name);
  }

  std::set<Expr> masked_;
};

/// The original loop runs instead, if a data scope holds one of the masked arrays.
Plan withoutDataScopes(Plan plan) {
  plan.hasUnmarkedStores = false;
  for (auto &[pointer, array] : plan.arrays)
    array.refusesDataScope = needsMarks(pointer, array);
  return plan;
}

} // namespace

Plan analyseWithMarks(Region region, const Plan &plan) {
  MarkAdder adder(plan);
  adder.addTo(region.statements);
  Plan marking;
  try {
    marking = analyse(region, plan.fp, plan.precision);
  } catch (const Refusal &) {
    return withoutDataScopes(plan);
  }
  // Marks are laid out before the first kernel, and a scatter's places may not be known by then.
  if (std::ranges::any_of(adder.marks,
                          [&](const auto &entry) { return marking.arrays.at(entry.second).has(Touch::Scatters); }))
    return withoutDataScopes(plan);
  marking.markers.clear();
  marking.hasUnmarkedStores = false;
  for (const auto &[array, marks] : adder.marks) {
    marks->name += "_marks";
    ArrayPlan &described = marking.arrays.at(marks);
    described.marked = array;
    described.boxes.clear();
    described.end = {};
    std::erase_if(marking.inPlace, [&](const InPlace &pair) { return pair.output == marks; });
  }
  return marking;
}

} // namespace systole
