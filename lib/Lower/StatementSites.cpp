// Arithmetic has no sites: equal expressions are one node, whichever statement they come from. So a value is placed by
// the store that takes it, or else by a load or a fold's variable in it.
#include "StatementSites.h"

#include "systole/IR/Plan.h"

#include <algorithm>

namespace systole {
namespace {

void noteSite(std::map<Expr, Site> &sites, Expr value, Site site) {
  if (const auto [place, isNew] = sites.emplace(value, site); !isNew && place->second.line != site.line)
    place->second = {};
}

/// A graph's values are made of taps, and so are not those of the stores that they stand for.
void noteGraph(std::map<Expr, Site> &sites, const StageGraph &graph) {
  for (const Stage &stage : graph.stages)
    if (stage.value && stage.site)
      noteSite(sites, stage.value, stage.site);
  for (const Output &output : graph.outputs)
    for (const Expr value : output.site ? output.values : std::vector<Expr>{})
      noteSite(sites, value, output.site);
  for (const Store &store : graph.stores)
    noteSite(sites, store.value, store.site);
}

void noteLaunch(std::map<Expr, Site> &sites, const Launch &launch) {
  for (const Store &store : launch.nest.body.stores) {
    noteSite(sites, store.value, store.site);
    if (const auto *front = launch.as<Wavefront>())
      for (const Wavefront::Output &output : front->outputs)
        if (output.array == store.array)
          noteSite(sites, output.value, store.site);
  }
  if (const StageGraph *graph = launch.graph())
    noteGraph(sites, *graph);
}

void noteCommands(std::map<Expr, Site> &sites, const std::vector<Command> &commands) {
  for (const Command &command : commands)
    if (const auto *pipeline = std::get_if<Pipeline>(&command)) {
      noteGraph(sites, pipeline->fusion.graph);
      noteCommands(sites, pipeline->commands);
    } else if (const auto *repeat = std::get_if<Repeat>(&command)) {
      if (repeat->fusion)
        noteGraph(sites, repeat->fusion->graph);
      noteCommands(sites, repeat->commands);
    } else {
      noteLaunch(sites, std::get<Launch>(command));
    }
}

} // namespace

StatementSites::StatementSites(const Plan &plan) { noteCommands(known_, plan.commands); }

Site StatementSites::of(Expr e) {
  if (const auto found = known_.find(e); found != known_.end())
    return found->second;
  if (e.is(Op::Load) || e.is(Op::Fold) || e.is(Op::Carried))
    return e->site;
  Site site;
  if (!e.is(Op::Result) && !e.is(Op::Counter))
    for (const Expr operand : e->operands)
      if (!site && (operand->name.empty() || operand.is(Op::Carried))) // A named one is another statement's.
        site = of(operand);
  return known_[e] = site;
}

} // namespace systole
