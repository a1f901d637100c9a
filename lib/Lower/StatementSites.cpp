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

/// A dataflow's values are made of taps, and so are not those of the stores that they stand for.
void noteStreams(std::map<Expr, Site> &sites, const Dataflow &dataflow, const std::vector<const Launch *> &launches) {
  const auto noteWriters = [&](Expr value, Expr array) {
    for (const Launch *launch : launches)
      for (const Store &store : launch->nest.body.stores)
        if (store.array == array && launch->nest.loops.size() >= dataflow.axes.size()) // not a loop over a border
          noteSite(sites, value, store.site);
  };
  for (const Input &input : dataflow.inputs)
    if (input.value)
      noteWriters(input.value, input.array);
  for (const Output &output : dataflow.outputs)
    for (const Expr value : output.values)
      noteWriters(value, output.array);
  for (const Store &store : dataflow.stores)
    noteSite(sites, store.value, store.site);
}

void noteFusion(std::map<Expr, Site> &sites, const Fusion &fusion, const std::vector<Command> &commands) {
  std::vector<const Launch *> launches;
  forEachLaunch(commands, [&](const Launch &launch) { launches.push_back(&launch); });
  noteStreams(sites, fusion.chain.dataflow, launches);
}

void noteLaunch(std::map<Expr, Site> &sites, const Launch &launch) {
  for (const Store &store : launch.nest.body.stores) {
    noteSite(sites, store.value, store.site);
    if (const auto *front = launch.as<Wavefront>())
      for (const Wavefront::Output &output : front->outputs)
        if (output.array == store.array)
          noteSite(sites, output.value, store.site);
  }
  if (const Dataflow *dataflow = launch.dataflow())
    noteStreams(sites, *dataflow, {&launch});
}

void noteCommands(std::map<Expr, Site> &sites, const std::vector<Command> &commands) {
  for (const Command &command : commands)
    if (const auto *pipeline = std::get_if<Pipeline>(&command)) {
      noteFusion(sites, pipeline->fusion, pipeline->commands);
      noteCommands(sites, pipeline->commands);
    } else if (const auto *repeat = std::get_if<Repeat>(&command)) {
      if (repeat->fusion)
        noteFusion(sites, *repeat->fusion, repeat->commands);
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
