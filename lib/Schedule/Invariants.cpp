#include "Invariants.h"

#include "Graph.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kMaxInvariantRegisters = 128;

std::int64_t registersOf(const Invariant &invariant) { return invariant.count() * registersOf(invariant.value.type()); }

class InvariantFinder {
public:
  InvariantFinder(const StageGraph &graph, const Plan &plan) : graph_(graph), plan_(plan) {
    for (const Expr fold : collect(expressionsOf(graph), Op::Fold))
      foldCounters_.insert(fold[0]);
    for (const Output &output : graph.outputs)
      stored_.insert(output.array);
    for (const Store &store : graph.stores)
      stored_.insert(store.array);
  }

  std::optional<Invariant> operator()(Expr e) const {
    if (e->taps || e->variables.empty() || e.is(Op::Fold) ||
        !std::ranges::all_of(e->variables, [&](Expr v) { return staysInTile(v); }))
      return std::nullopt;
    const std::vector<Expr> reads = collect(e, Op::Load);
    const auto costly = std::ranges::find_if(reads, [&](Expr read) { return !isOperand(read); });
    if (costly == reads.end() || std::ranges::any_of(reads, [&](Expr read) { return stored_.contains(read[0]); }))
      return std::nullopt;
    Invariant invariant = {named(intern(Op::Call, e.type(), e->variables, e->age, "held"), (*costly)[0]->name), e};
    std::ranges::copy_if(e->variables, std::back_inserter(invariant.counters),
                         [&](Expr v) { return foldCounters_.contains(v); });
    return invariant;
  }

private:
  bool staysInTile(Expr variable) const {
    const auto axis = static_cast<size_t>(std::ranges::find(graph_.axes, variable) - graph_.axes.begin());
    if (foldCounters_.contains(variable))
      return reachOf(variable).has_value() && tripsOf(variable) > 0;
    return variable.is(Op::Counter) && (axis > kMiddle || axis == graph_.axes.size());
  }

  /// An instruction takes a table's element from the constant bank, if its place is known.
  bool isOperand(Expr read) const {
    return (read[0].is(Op::Table) || plan_.arrays.at(read[0]).table) &&
           std::ranges::all_of(read[1]->variables, [&](Expr v) { return foldCounters_.contains(v); });
  }

  const StageGraph &graph_;
  const Plan &plan_;
  std::set<Expr> foldCounters_, stored_;
};

} // namespace

int invariantRegistersOf(const StageGraph &graph) {
  std::int64_t count = 0;
  for (const Invariant &invariant : graph.invariants)
    count += registersOf(invariant);
  return static_cast<int>(count);
}

std::optional<StageGraph> holdInvariants(const StageGraph &graph, const Plan &plan) {
  const InvariantFinder find(graph, plan);
  StageGraph held = graph;
  Rewriter hold({}, [&](Expr e) {
    if (!e->loads || e.is(Op::Counter))
      return e;
    const std::optional<Invariant> invariant = find(e);
    if (!invariant || invariantRegistersOf(held) + registersOf(*invariant) > kMaxInvariantRegisters)
      return Expr();
    return held.invariants.emplace_back(*invariant).self;
  });
  rewriteAll(held, std::ref(hold));
  return held.invariants.empty() ? std::nullopt : std::optional(held);
}

} // namespace systole
