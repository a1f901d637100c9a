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

class GraphBuilder {
public:
  GraphBuilder(const Dataflow &dataflow, int direction) : dataflow_(dataflow), direction_(direction) {}

  Graph build(bool movesSums) {
    const std::vector<Expr> roots = expressionsOf(dataflow_);
    for (const Expr fold : collect(roots, Op::Fold))
      foldCounters_.insert(fold[0]);
    for (const Expr read : collect(roots, Op::Load))
      walk(read[1],
           [&](Expr e) { return e.type() == Type::I64 && e->op >= Op::Convert && inAddresses_.insert(e).second; });
    walk(roots, [&](Expr e) {
      if (isVertex(e))
        numbers_[e] = 0;
      return e->taps;
    });
    const auto addInputsUpTo = [&](int age) {
      for (size_t i = 0; i < dataflow_.inputs.size(); ++i)
        if (dataflow_.inputs[i].age <= age && inputNumbers_.emplace(i, graph_.vertices.size()).second)
          addInput(i);
    };
    addInputsUpTo(0);
    for (auto &[value, number] : numbers_) {
      addInputsUpTo(value->age);
      number = graph_.vertices.size();
      addVertex(value, movesSums);
    }
    addInputsUpTo(INT_MAX);
    graph_.vertices.emplace_back();
    addUses(resultsOf(dataflow_), 0);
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

  void addInput(size_t number) {
    const Input &input = dataflow_.inputs[number];
    const int width = kTypicalCells * input.rate + (input.left() + input.right()) / 2;
    graph_.vertices.push_back(
        {{}, 1 + registersOf(input.type) * width * (1 + input.reach[kMiddle].width()) / 2, false, number});
    if (input.value)
      addUses({input.value}, 0);
  }

  void addVertex(Expr value, bool movesSums) {
    if (!value.is(Op::Fold)) {
      graph_.vertices.push_back({value, kTypicalCells * registersOf(value.type())});
      return addUses(value->operands, 0);
    }
    const Fold fold = Fold::of(value);
    Graph::Vertex vertex = {value, 0, movesSums && canMove(fold)};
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
  void addUses(const std::vector<Expr> &roots, const Polynomial &ahead) {
    const size_t consumer = graph_.vertices.size() - 1;
    walk(roots, [&](Expr e) {
      if (e.is(Op::Tap)) {
        const auto input = static_cast<size_t>(e->value);
        const Reach lanes = reachOf(e[kLane]).value_or(Reach{});
        const Reach middle = reachOf(e[kMiddle]).value_or(Reach{});
        graph_.edges.push_back({inputNumbers_.at(input), consumer,
                                reachOf((rowOf(e) + ahead).toExpr()).value_or(Reach{}),
                                lanes.min < 0 || lanes.max >= dataflow_.inputs[input].rate,
                                dataflow_.isChain && (middle.min != 0 || middle.max != 0) ? 1 : 0});
      } else if (isVertex(e)) {
        graph_.edges.push_back({numbers_.at(e), consumer, reachOf(ahead.toExpr()).value_or(Reach{})});
        return false;
      }
      return e->taps;
    });
  }

  const Dataflow &dataflow_;
  int direction_;
  std::set<Expr> foldCounters_, inAddresses_;
  std::map<Expr, size_t> numbers_;
  std::map<size_t, size_t> inputNumbers_;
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

Graph graphOf(const Dataflow &dataflow, int direction, bool movesSums) {
  return mergeChains(GraphBuilder(dataflow, direction).build(movesSums));
}

} // namespace systole
