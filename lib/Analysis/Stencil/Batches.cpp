#include "Batches.h"

#include "Preconditions.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

class BatchTaker {
public:
  BatchTaker(const std::vector<Launch> &launches, const Repeat &loop, Expr counter) : loop_(loop), batch_{counter, {}} {
    for (const Launch &launch : launches)
      std::ranges::transform(launch.nest.body.stores, std::inserter(fields_, fields_.end()), &Store::array);
    for (const Ring &ring : loop.rings)
      fields_.insert(ring.roles.begin(), ring.roles.end());
  }

  void takeFrom(Launch &launch) {
    Nest &nest = launch.nest;
    const Expr counter = batch_.counter;
    line_ = nest.site().line;
    if (launch.reduction || nest.loops.empty() || nest.loops[0].counter->operands != counter->operands)
      fail(launch.reduction ? "has a reduction" : "is not in the same outermost loop");
    Rewriter rename = substituter({{nest.loops[0].counter, convert(nest.loops[0].counter.type(), counter)}});
    nest.loops.erase(nest.loops.begin());
    rewriteAll(nest.body, std::ref(rename));
    Rewriter toFirstGrid([&](Expr e) {
      return e.is(Op::Load) && fields_.contains(e[0]) ? rebuild(e, {e[0], inFirstGrid(e[0], e[1], e.type()), e[2]}) : e;
    });
    rewriteAll(nest.body, std::ref(toFirstGrid));
    for (Store &store : nest.body.stores)
      store.bytes = inFirstGrid(store.array, store.bytes, store.value.type());

    // All grids must have the same interior and the same rim.
    std::vector<Expr> roots = expressionsOf(nest.body);
    roots.push_back(rename(launch.inBounds));
    walk(roots, [&](Expr e) {
      const bool decides = isComparison(e) || e.is(Op::Min) || e.is(Op::Max) || e.is(Op::Rem) || e.is(Op::Counter);
      if (decides && e != counter && !isData(e) && dependsOn(e, counter))
        fail("treats some of the grids differently");
      return true;
    });
  }

  const Batch &batch() const { return batch_; }

private:
  Expr inFirstGrid(Expr array, Expr bytes, Type type) {
    Polynomial rest = expandAddress(bytes);
    const Expr stride = rest.extractFactorOf(batch_.counter).dividedBy(bytesOf(type)).toExpr();
    for (const Expr role : rotationOf(array, &loop_))
      if (batch_.strides.try_emplace(role, stride).first->second != stride || !isInvariant(stride) ||
          asInteger(stride) == 0 || dependsOn(rest.toExpr(), batch_.counter))
        fail(fmt::format("does not keep to one grid of '{}'", array->name));
    return rest.toExpr();
  }

  [[noreturn]] void fail(const std::string &what) const {
    throw Obstacle{fmt::format("its grids have four dimensions, and the nest at line {} {}", line_, what)};
  }

  const Repeat &loop_;
  Batch batch_;
  std::set<Expr> fields_;
  unsigned line_ = 0;
};

} // namespace

std::optional<Batch> takeBatch(std::vector<Launch> &launches, const Repeat &loop) {
  const auto deepest =
      std::ranges::find(launches, kAxes.size() + 1, [](const Launch &launch) { return launch.nest.loops.size(); });
  if (deepest == launches.end())
    return std::nullopt;
  BatchTaker taker(launches, loop, deepest->nest.loops[0].counter);
  for (Launch &launch : launches)
    taker.takeFrom(launch);
  return taker.batch();
}

} // namespace systole
