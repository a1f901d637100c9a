#include "Gathers.h"

#include "systole/IR/Build.h"
#include "systole/Polyhedral/Delinearisation.h"
#include "systole/Transform/Passes.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

bool isPlainBox(const Statement &statement) {
  const auto *loop = std::get_if<Loop>(&statement);
  return !loop || (loop->rings.empty() && isInvariant(loop->counter[0]) && isInvariant(loop->counter[1]) &&
                   bytesOf(loop->counter.type()) >= 4 && std::ranges::all_of(loop->statements, isPlainBox));
}

void gatherIn(std::vector<Statement> &statements, std::vector<Check> &checks) {
  for (Statement &statement : statements)
    if (auto *loop = std::get_if<Loop>(&statement)) {
      const std::optional<Nest> nest = isPlainBox(statement) ? asNest(statement) : std::nullopt;
      std::optional<Gathered> result;
      if (nest && !nest->body.stores.empty())
        result = nest->body.stores.size() == 1 ? gatherWindows(*nest) : gatherNeighbours(*nest);
      if (!nest || !result || isFalse(result->isExact)) {
        gatherIn(loop->statements, checks);
        continue;
      }
      Expr holds = result->isExact;
      for (const Expr counter : nest->counters())
        holds = either(holds, lessEqual(counter[1], counter[0]));
      checks.push_back({holds, fmt::format("the strides at line {} may let distant cells add to one element",
                                           nest->body.stores[0].site.line)});
      statement = asStatement(result->nest);
    }
}

} // namespace

std::vector<StoreAxis> storeAxesOf(const Nest &nest, Expr bytes) {
  const std::vector<Expr> counters = nest.counters();
  std::map<Polynomial, std::vector<size_t>> byStep;
  for (const auto &[varying, step] : coefficientsOf(toPolynomial(bytes, 64))) {
    const auto counter = varying.size() == 1 ? std::ranges::find(counters, varying[0]) : counters.end();
    if (counter != counters.end())
      byStep[step].push_back(static_cast<size_t>(counter - counters.begin()));
    else if (std::ranges::any_of(varying, [&](Expr atom) { return nest.varies(atom); }))
      return {};
  }
  std::vector<StoreAxis> axes;
  for (auto &[step, loops] : byStep) {
    std::ranges::sort(loops);
    axes.push_back({step, loops});
  }
  std::ranges::stable_sort(axes, std::greater(), [](const StoreAxis &axis) {
    return std::pair(axis.step.terms().begin()->first.size(), std::abs(axis.step.content()));
  });
  return axes;
}

void Places::narrow(const Polynomial &place, std::vector<Expr> &tests) {
  std::erase_if(tests, [&](Expr test) {
    if ((!test.is(Op::Lt) && !test.is(Op::Le)) || !isSigned(test[0].type()))
      return false;
    const Polynomial slack = toPolynomial(test[1], 64) - toPolynomial(test[0], 64) - (test.is(Op::Lt) ? 1 : 0);
    const Expr least = (place - slack).toExpr(), most = (place + slack).toExpr();
    if (isInvariant(least))
      first = binary(Op::Max, first, least);
    else if (isInvariant(most))
      end = binary(Op::Min, end, collectTerms(most + index(1)));
    return isInvariant(least) || isInvariant(most);
  });
}

Expr Places::fit(Type type) const {
  return bytesOf(type) == 8 ? boolean(true)
                            : both(lessEqual(index(minOf(type)), first), lessEqual(end, index(maxOf(type))));
}

std::vector<Extent> extentsOf(const std::vector<StoreAxis> &axes, const std::vector<Expr> &counters) {
  std::vector<Extent> extents;
  extents.reserve(axes.size());
  for (size_t i = 0; i < axes.size(); ++i)
    extents.push_back({axes[i].step.toExpr(), collectTerms(counters[i][1] - counters[i][0])});
  return extents;
}

Expr areNested(const std::vector<Extent> &extents, Expr elementBytes) {
  Expr holds = boolean(true), finer = elementBytes;
  for (const auto &[signedStep, trips] : std::views::reverse(extents)) {
    const Expr step = unary(Op::Abs, signedStep);
    holds = both(holds, lessEqual(finer, step));
    finer = collectTerms(step * (trips - index(1)) + finer);
  }
  return holds;
}

void gatherScatters(Region &region) { gatherIn(region.statements, region.checks); }

} // namespace systole
