#include "Merge.h"

#include "Recurrence/Carries.h"
#include "Walls.h"
#include "systole/Analysis/RotatingBuffers.h"
#include "systole/IR/Build.h"
#include "systole/Polyhedral/Dependences.h"

#include <algorithm>

namespace systole {
namespace {

constexpr size_t kMaxStreams = 20; // in one nest; more would spill

Polynomial tripsIn(const NestLoop &loop) { return toPolynomial(loop.counter[1] - loop.counter[0], 64); }

bool isBox(const Nest &nest) {
  return std::ranges::none_of(
      nest.loops, [&](const NestLoop &loop) { return nest.varies(loop.counter[0]) || nest.varies(loop.counter[1]); });
}

bool reduces(const Statement &statement) {
  const auto nest = asNest(statement);
  return nest && !nest->loops.empty() &&
         std::ranges::any_of(nest->body.stores, [&](const Store &store) { return !nest->varies(store.bytes); });
}

/// The body of `nest` on the loops of `other`, if they have the same cells, or it has one loop over as many.
std::optional<Body> onLoopsOf(const Nest &nest, const Nest &other, std::vector<Check> &checks) {
  Substitution counters;
  if (nest.loops.size() == 1 && other.loops.size() > 1) {
    const Expr flat = nest.loops[0].counter;
    Polynomial cells = 1, number;
    Expr isSolid = boolean(true);
    for (const NestLoop &loop : other.loops) {
      cells = cells * tripsIn(loop), number = number * tripsIn(loop) + toPolynomial(tripOf(loop), 64);
      isSolid = both(isSolid, less(loop.counter[0], loop.counter[1]));
    }
    if (cells != tripsIn(nest.loops[0]) || nest.loops[0].descending)
      return std::nullopt;
    checks.push_back({either(isSolid, lessEqual(flat[1], flat[0])), "two sizes of a grid are negative"});
    counters[flat] = (number + toPolynomial(flat[0], 64)).toExpr(flat.type());
  } else if (!std::ranges::equal(nest.loops, other.loops, [&](const NestLoop &a, const NestLoop &b) {
               counters[a.counter] = convert(a.counter.type(), b.counter);
               return a.descending == b.descending && tripsIn(a) == tripsIn(b) &&
                      isSamePlace(a.counter[0], b.counter[0]);
             })) {
    return std::nullopt;
  }
  Body body = nest.body;
  Rewriter move = substituter(counters);
  rewriteAll(body, std::ref(move));
  return body;
}

/// One cell's work, in which the second part takes what the first has stored from registers.
Body joined(Body first, Body second) {
  Rewriter forward(
      [&](Expr e) {
        Expr value = e;
        for (const Store &store : first.stores)
          if (e.is(Op::Load) && e->value == kAtCell && store.array == e[0] && isSamePlace(store.bytes, e[1]))
            value = select(store.guard, store.value, value);
        return value;
      },
      [](Expr e) { return e->loads ? Expr() : e; });
  rewriteAll(second, std::ref(forward));
  for (const Store &store : second.stores) {
    std::erase_if(first.stores, [&](const Store &earlier) {
      return isTrue(store.guard) && earlier.array == store.array && isSamePlace(earlier.bytes, store.bytes);
    });
    first.stores.push_back(store);
  }
  return first;
}

struct Item {
  Statement statement;
  std::vector<Access> accesses;
  bool isSweep;
};

class Merger {
public:
  Merger(Model &model, Plan &plan, const std::vector<NestLoop> &outer) : model_(model), plan_(plan), outer_(outer) {}

  /// Joins the first item that it can, from the last one on which it depends.
  void add(const Statement &statement, bool isSweep) {
    const Item item = {statement, accessesOf({statement}, outer_), isSweep};
    size_t first = items_.size();
    while (first > 0 && !dependsOn(item, items_[first - 1]))
      --first;
    for (size_t i = first > 0 ? first - 1 : 0; isSweep && i < items_.size(); ++i)
      if (items_[i].isSweep && join(items_[i], item))
        return;
    const bool isAlgebra = std::holds_alternative<Body>(statement); // which must not keep later nests apart
    items_.insert(isAlgebra ? items_.begin() + static_cast<std::ptrdiff_t>(first) : items_.end(), item);
  }

  std::vector<Statement> statements() const {
    std::vector<Statement> all;
    std::ranges::transform(items_, std::back_inserter(all), &Item::statement);
    return all;
  }

private:
  static bool dependsOn(const Item &a, const Item &b) {
    const auto turns = [](const Item &item) {
      const auto *loop = std::get_if<Loop>(&item.statement);
      return loop && holdsRing(*loop);
    };
    return turns(a) || turns(b) || std::ranges::any_of(a.accesses, [&](const Access &one) {
             return std::ranges::any_of(b.accesses, [&](const Access &other) {
               const auto gap =
                   one.array == other.array && one.bytes->variables.empty() && other.bytes->variables.empty()
                       ? toPolynomial(one.bytes - other.bytes, 64).asConstant()
                       : std::nullopt;
               return one.array == other.array && (one.writes || other.writes) && (!gap || std::abs(*gap) < 8);
             });
           });
  }

  bool join(Item &earlier, const Item &later) {
    auto first = asNest(earlier.statement), second = asNest(later.statement);
    if (!first || !second || !isBox(*first) || !isBox(*second))
      return false;
    // Walls are checked cell by cell. Joined, they would need the whole width of a row to lie within its pitch.
    if (Plan trial; checkAsWall(*first, boolean(true), trial) && checkAsWall(*second, boolean(true), trial))
      return false;
    std::vector<Check> checks;
    Nest &fewer = first->loops.size() < second->loops.size() ? *first : *second;
    const Nest &more = &fewer == &*first ? *second : *first;
    const auto moved = onLoopsOf(fewer, more, checks);
    if (!moved)
      return false;
    fewer = {more.loops, *moved};

    std::vector<NestLoop> loops = outer_;
    loops.insert(loops.end(), more.loops.begin(), more.loops.end());
    std::vector<Access> accesses = accessesOf(first->body, loops, 0);
    std::ranges::move(accessesOf(second->body, loops, 1), std::back_inserter(accesses));
    std::set<std::pair<Expr, Polynomial>> streams;
    for (const Access &access : accesses)
      if (more.varies(access.bytes) && !more.loops.empty())
        streams.insert({access.array, expandAddress(access.bytes)});
    if (streams.size() > kMaxStreams)
      return false;

    model_.extendBudget();
    const Dependences dependences(model_, plan_, accesses, outer_.size());
    const Verdict verdict =
        dependences.judgeDistances([&](const Access &write, const Access &other, const auto &distance) {
          return write.body == other.body || (std::ranges::count(distance, 0) == std::ssize(distance) &&
                                              write.type == other.type && isSamePlace(write.bytes, other.bytes));
        });
    if (verdict.blocked || !verdict.checks.empty())
      return false;
    dependences.rely({{}, checks}, plan_);
    earlier.statement = asStatement({more.loops, joined(first->body, second->body)});
    earlier.accesses = accessesOf({earlier.statement}, outer_);
    return true;
  }

  Model &model_;
  Plan &plan_;
  const std::vector<NestLoop> &outer_;
  std::vector<Item> items_;
};

} // namespace

std::vector<Statement> mergeNests(Model &model, Plan &plan, const std::vector<Statement> &statements,
                                  const std::vector<NestLoop> &outer,
                                  const std::function<bool(const Nest &)> &isSweep) {
  if (statements.size() < 2 || std::ranges::none_of(statements, reduces))
    return statements;
  Merger merger(model, plan, outer);
  for (const Statement &statement : statements) {
    const auto nest = asNest(statement);
    const auto *loop = std::get_if<Loop>(&statement);
    merger.add(statement, nest && (!loop || (!holdsRing(*loop) && isSweep(*nest))));
  }
  return merger.statements();
}

} // namespace systole
