#include "Sweeps.h"

#include "Axes.h"
#include "GraphBuilder.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

std::string whyNoStages(const Body &body, const Knowledges &knowledge) {
  if (body.stores.empty() && body.terms.empty())
    return "it stores under a test that seems to hold only near the border";
  if (std::ranges::any_of(collect(expressionsOf(body), Op::Fold), [](Expr fold) { return !tripsOf(fold[0]); }))
    return "the size of the window is not known when translating";
  if (std::ranges::any_of(knowledge, [](const auto &entry) { return entry.second > Knowledge::Masked; }))
    return "which elements are read is not known in advance, or is not a box";
  return fmt::format("no array is read in step with the cells, within a window of up to {} cells", kWidestWindow);
}

} // namespace

std::variant<StageGraph, std::string> graphOfSweep(Model &model, const Nest &nest, const Plan &plan,
                                                   const Knowledges &knowledge) {
  auto [builder, interior] = tapInterior(model, nest, plan, {}, [&](const Body &body) {
    return GraphBuilder(plan, knowledge, chooseAxes(nest, body), Halo::Loaded);
  });
  const std::optional<Box> &box = interior.box;
  StageGraph &graph = builder.graph;
  builder.addOutputs(interior.body.stores);
  graph.terms = interior.body.terms;
  normalise(graph);
  if (graph.stages.empty())
    return whyNoStages(interior.body, knowledge);

  graph.hasRim = box || !builder.margins.isPoint();
  graph.hasInterior = box ? box->when : boolean(true);
  const std::vector<Expr> counters = nest.counters();
  for (size_t axis = 0; axis < graph.axes.size(); ++axis) {
    const Expr counter = graph.axes[axis];
    const auto loop = static_cast<size_t>(std::ranges::find(counters, counter) - counters.begin());
    const Reach margin = axis < kAxes.size() ? builder.margins.at(axis) : Reach{};
    const Expr first = box ? box->ranges[loop].first : counter[0];
    const Expr end = box ? collectTerms(box->ranges[loop].last + index(1)) : counter[1];
    graph.interior.emplace_back(first - index(margin.min), end - index(margin.max));
  }
  return graph;
}

} // namespace systole
