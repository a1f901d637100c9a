#include "Graph.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>
#include <climits>
#include <numeric>

namespace systole {
namespace {

/// Weights compare rows of a lane with this many cells.
constexpr int kTypicalCells = 4;

class UseFinder {
public:
  UseFinder(const StageGraph &stages, int direction, bool movesSums)
      : stages_(stages), direction_(direction), movesSums_(movesSums) {}

  Graph build() {
    const std::vector<Expr> roots = expressionsOf(stages_);
    for (const Expr fold : collect(roots, Op::Fold))
      foldCounters_.insert(fold[0]);
    for (const Expr read : collect(roots, Op::Load))
      walk(read[1],
           [&](Expr e) { return e.type() == Type::I64 && e->op >= Op::Convert && inAddresses_.insert(e).second; });
    for (size_t stage = 0; stage < stages_.stages.size(); ++stage)
      addStage(stage);
    addVerticesIn(resultsOf(stages_));
    graph_.vertices.emplace_back();
    addUses(resultsOf(stages_), 0);
    return graph_;
  }

private:
  /// A value that is the same in every trip of the folds around it, and more than a tap.
  bool isVertex(Expr e) const {
    // Lowering takes conjunctions and addresses apart, so it would not find them among the rows held.
    if ((e.is(Op::And) && e.type() == Type::Bool) || inAddresses_.contains(e))
      return false;
    if (e.is(Op::Convert) && e[0].is(Op::Tap))
      e = e[0];
    return e->taps && !e.is(Op::Tap) && !e.is(Op::Result) && !e.is(Op::Counter) &&
           std::ranges::none_of(e->variables, [&](Expr v) { return v.is(Op::Carried) || foldCounters_.contains(v); });
  }

  Polynomial rowOf(Expr tap) const { return toPolynomial(tap[kMarch], 32) * direction_; }

  /// Whether each trip reads the rows that follow those of the trip before, and nothing else that has to wait.
  bool canMove(const Fold &fold) const {
    if (!asInteger(fold.counter[0]) || tripsOf(fold.counter).value_or(0) < 2 || !isTrue(fold.proceed))
      return false;
    bool marches = false, stays = false;
    for (const Fold::Variable &variable : fold.variables)
      walk(variable.next, [&](Expr e) {
        if (e.is(Op::Tap))
          (rowOf(e).coefficient({fold.counter}) == (fold.descending ? -1 : 1) ? marches : stays) = true;
        stays |= isVertex(e);
        return e->taps;
      });
    return marches && !stays;
  }

  void addVerticesIn(const std::vector<Expr> &roots) {
    std::set<Expr> values; // Operands are older than their users.
    walk(roots, [&](Expr e) {
      if (numbers_.contains(e))
        return false;
      if (isVertex(e))
        values.insert(e);
      return e->taps;
    });
    for (const Expr value : values) {
      numbers_[value] = graph_.vertices.size();
      addVertex(value);
    }
  }

  /// Rows are held only for a lane's own cells, so a stage that is computed for more holds nothing within itself.
  void addStage(size_t number) {
    const Stage &stage = stages_.stages[number];
    const Cone extra = extraCellsOf(stages_, stage);
    if (stage.value && extra.isPoint())
      addVerticesIn({stage.value});
    const int width = kTypicalCells * stage.rate + (stage.left() + stage.right()) / 2;
    stageNumbers_.push_back(graph_.vertices.size());
    graph_.vertices.push_back(
        {{}, 1 + registersOf(stage.type) * width * (1 + stage.reach[kMiddle].width()) / 2, false, number});
    if (stage.value)
      addUses({stage.value}, 0, extra);
  }

  void addVertex(Expr value) {
    if (!value.is(Op::Fold)) {
      graph_.vertices.push_back({value, kTypicalCells * registersOf(value.type())});
      return addUses(value->operands, 0);
    }
    const Fold fold = Fold::of(value);
    Graph::Vertex vertex = {value, 0, movesSums_ && canMove(fold)};
    std::vector<Expr> initials, nexts;
    for (const Fold::Variable &variable : fold.variables) {
      vertex.weight += kTypicalCells * registersOf(variable.self.type());
      initials.push_back(variable.initial), nexts.push_back(variable.next);
    }
    graph_.vertices.push_back(vertex);
    if (!vertex.moving)
      return addUses(value->operands, 0);
    addUses(initials, tripsOf(fold.counter).value_or(1) - 1);
    addUses(nexts, toPolynomial(tripsAfter(fold), 64));
  }

  /// Adds edges to the newest vertex, which evaluates `roots` for the row that is `ahead` of its own.
  void addUses(const std::vector<Expr> &roots, const Polynomial &ahead, const Cone &extra = {}) {
    const size_t consumer = graph_.vertices.size() - 1;
    walk(roots, [&](Expr e) {
      if (e.is(Op::Tap)) {
        const Cone cone = reachOfTap(stages_, e, extra);
        graph_.edges.push_back({stageNumbers_.at(static_cast<size_t>(e->value)), consumer,
                                reachOf((rowOf(e) + ahead).toExpr()).value_or(Reach{}),
                                cone[kLane].min < 0 || cone[kLane].max >= stages_.stageOf(e).rate,
                                stages_.halo == Halo::Recomputed && cone[kMiddle] != Reach{} ? 1 : 0});
      } else if (isVertex(e) && extra.isPoint()) {
        graph_.edges.push_back({numbers_.at(e), consumer, reachOf(ahead.toExpr()).value_or(Reach{})});
        return false;
      }
      return e->taps;
    });
  }

  const StageGraph &stages_;
  int direction_;
  bool movesSums_;
  std::set<Expr> foldCounters_, inAddresses_;
  std::map<Expr, size_t> numbers_;
  std::vector<size_t> stageNumbers_;
  Graph graph_;
};

/// A value joins its only consumer if it could not be computed sooner, or has but one operand to wait in its place.
Graph mergeChains(const Graph &graph) {
  const size_t count = graph.vertices.size();
  std::vector<int> lastRow(count, INT_MIN), operands(count);
  std::vector<std::vector<const Graph::Edge *>> uses(count);
  for (const Graph::Edge &edge : graph.edges) {
    const int after = lastRow[edge.producer] == INT_MIN ? 0 : lastRow[edge.producer];
    lastRow[edge.consumer] = std::max(lastRow[edge.consumer], after + edge.rows.max + edge.latency);
    operands[edge.consumer] +=
        edge.rows.width() +
        (graph.vertices[edge.consumer].value && graph.vertices[edge.consumer].value.is(Op::Fold) ? 1 : 0);
    uses[edge.producer].push_back(&edge);
  }

  std::vector<size_t> home(count);
  std::iota(home.begin(), home.end(), 0);
  for (size_t v = count; v-- > 0;) {
    if (!graph.vertices[v].value || graph.vertices[v].moving || uses[v].empty())
      continue;
    const size_t user = home[uses[v][0]->consumer];
    const bool onlyUser =
        std::ranges::all_of(uses[v], [&](const Graph::Edge *use) { return home[use->consumer] == user; });
    if (onlyUser && !graph.vertices[user].moving && (lastRow[v] == lastRow[user] || operands[v] == 1))
      home[v] = user;
  }

  Graph merged;
  std::vector<size_t> numbers(count);
  for (size_t v = 0; v < count; ++v)
    if (home[v] == v)
      numbers[v] = merged.vertices.size(), merged.vertices.push_back(graph.vertices[v]);
  std::map<std::tuple<size_t, size_t, bool, int>, Reach> rows;
  for (const Graph::Edge &edge : graph.edges)
    if (home[edge.producer] != home[edge.consumer])
      rows.emplace(std::tuple(numbers[home[edge.consumer]], numbers[edge.producer], edge.crossesLanes, edge.latency),
                   edge.rows)
          .first->second.include(edge.rows);
  for (const auto &[ends, reach] : rows)
    merged.edges.push_back({std::get<1>(ends), std::get<0>(ends), reach, std::get<2>(ends), std::get<3>(ends)});
  return merged;
}

} // namespace

Graph graphOf(const StageGraph &stages, int direction, bool movesSums) {
  return mergeChains(UseFinder(stages, direction, movesSums).build());
}

} // namespace systole
