#include "systole/Analysis/RotatingBuffers.h"

#include "systole/IR/Build.h"

#include <algorithm>
#include <utility>

namespace systole {

bool holdsRing(const Loop &loop) {
  return !loop.rings.empty() || std::ranges::any_of(loop.statements, [](const Statement &statement) {
    const auto *inner = std::get_if<Loop>(&statement);
    return inner && holdsRing(*inner);
  });
}

void RotatingBuffers::addAll(const std::vector<Statement> &statements) {
  for (const Statement &statement : statements) {
    const auto *loop = std::get_if<Loop>(&statement);
    if (!loop)
      continue;
    const Expr counter = loop->counter;
    const Expr trip = loop->descending ? counter[1] - index(1) - toIndex(counter) : toIndex(counter) - counter[0];
    for (Ring ring : loop->rings)
      for (const Expr role : ring.roles) {
        roles_[role] = {ring.arrays, counter, trip};
        std::ranges::rotate(ring.arrays, ring.arrays.begin() + 1);
      }
    addAll(loop->statements);
  }
}

bool RotatingBuffers::exchanges(Expr array) const {
  return std::ranges::any_of(roles_,
                             [&](const auto &role) { return std::ranges::count(role.second.arrays, array) > 0; });
}

std::vector<Access> RotatingBuffers::toArrays(const std::vector<Access> &accesses) const {
  std::vector<Access> all;
  for (const Access &access : accesses) {
    if (!roles_.contains(access.array)) {
      all.push_back(access);
      continue;
    }
    const auto &[arrays, counter, trip] = roles_.at(access.array);
    const bool moves = dependsOn(access.bytes, counter) || dependsOn(access.guard, counter);
    for (std::int64_t phase = 0; const Expr array : arrays) {
      Access &turn = all.emplace_back(access);
      turn.array = array;
      turn.guard =
          both(equal(moves ? binary(Op::Rem, trip, index(std::ssize(arrays))) : trip, index(phase++)), access.guard);
    }
  }
  return all;
}

Knowledges RotatingBuffers::toRoles(const std::vector<Access> &accesses, const Knowledges &ofArrays) const {
  Knowledges known;
  for (const Access &access : accesses) {
    Knowledge &knowledge = known.emplace(access.array, Knowledge::Exact).first->second;
    for (const Expr array : roles_.contains(access.array) ? roles_.at(access.array).arrays : std::vector{access.array})
      knowledge = std::max(knowledge, ofArrays.at(array));
  }
  return known;
}

void RotatingBuffers::describe(Plan &plan) const {
  for (const auto &[pointer, role] : roles_) {
    const bool mixed = std::ranges::any_of(role.arrays, [&](Expr array) { return plan.arrays.at(array).mixed; });
    for (const Expr array : role.arrays) {
      ArrayPlan &described = plan.arrays.at(array);
      described.written = true, described.mixed = mixed, described.type = mixed ? Type::U8 : described.type;
    }
    (plan.arrays[pointer] = plan.arrays.at(role.arrays[0])).isRotating = true;
  }
}

void RotatingBuffers::handOverBoxes(Plan &plan) const {
  for (const auto &[pointer, role] : roles_)
    for (const auto &[touch, box] : std::exchange(plan.arrays.at(pointer).boxes, {}))
      for (const Expr array : role.arrays)
        plan.arrays.at(array).add(touch, box);
}

} // namespace systole
