// In the step that stores row r, vertex u computes row r + lead(u). A row `dy` that it uses of v has then waited
// lead(v) - lead(u) - dy steps, which must not be negative, and v holds as many rows as its longest wait. Minimising
// the rows held is a linear program. Moving partial sums and a sliding window of inputs are both among its solutions.
#include "Retiming.h"

#include "Graph.h"
#include "systole/IR/Rewrite.h"
#include "systole/Polyhedral/Isl.h"

#include <isl/mat.h>

#include <algorithm>
#include <climits>
#include <ranges>

namespace systole {
namespace {

constexpr size_t kMaxVertices = 72;
constexpr unsigned long kIslBudget = 400'000;

/// The loaded stages of a time loop are the outputs of the step before, and so all come at one lead.
std::vector<size_t> inStep(const StageGraph &stages, const Graph &graph) {
  std::vector<size_t> vertices;
  for (size_t v = 0; stages.repeats && v < graph.vertices.size(); ++v)
    if (const auto stage = graph.vertices[v].stage; stage && !stages.stages[*stage].value)
      vertices.push_back(v);
  return vertices;
}

/// Everything as late as it can be: valid, but it holds whole windows of inputs.
std::vector<int> latestLeads(const StageGraph &stages, const Graph &graph) {
  const int unset = stages.repeats ? 0 : INT_MIN;
  std::vector<int> leads(graph.vertices.size(), unset);
  leads.back() = 0;
  for (const Graph::Edge &edge : graph.edges | std::views::reverse)
    leads[edge.producer] = std::max(leads[edge.producer], leads[edge.consumer] + edge.rows.max + edge.latency);
  std::ranges::replace(leads, INT_MIN, 0);
  int max = 0;
  for (const size_t v : inStep(stages, graph))
    max = std::max(max, leads[v]);
  for (const size_t v : inStep(stages, graph))
    leads[v] = max;
  return leads;
}

/// Coefficients, by column.
using Constraint = std::map<size_t, int>;

isl_mat *matrixOf(const IslContext &context, const std::vector<Constraint> &constraints, unsigned variables) {
  isl_mat *matrix = isl_mat_add_zero_rows(isl_mat_alloc(context.get().get(), 0, variables + 1),
                                          static_cast<unsigned>(constraints.size()));
  for (size_t row = 0; row < constraints.size(); ++row)
    for (const auto &[column, coefficient] : constraints[row])
      matrix = isl_mat_set_element_si(matrix, static_cast<int>(row), static_cast<int>(column), coefficient);
  return matrix;
}

std::vector<int> bestLeads(const StageGraph &stages, const Graph &graph) {
  std::vector<int> leads = latestLeads(stages, graph);
  const size_t count = leads.size();
  if (count > kMaxVertices)
    return leads;
  // The variables are the cost, the leads and the rows held, after a constant term.
  constexpr size_t kConstant = 0, kCost = 1;
  const auto lead = [](size_t v) { return 2 + v; };
  const auto held = [&](size_t v) { return 2 + count + v; };
  std::vector<Constraint> zero = {{{kCost, -1}}, {{lead(count - 1), 1}}}, notNegative;
  for (size_t v = 0; v < count; ++v) {
    zero[0][held(v)] = graph.vertices[v].weight;
    notNegative.insert(notNegative.end(), {{{held(v), 1}}, {{lead(v), 1}, {kConstant, -leads[v]}}});
  }
  for (const auto &[producer, consumer, rows, crossesLanes, latency] : graph.edges) {
    notNegative.push_back({{lead(producer), 1}, {lead(consumer), -1}, {kConstant, -rows.max - latency}});
    notNegative.push_back({{held(producer), 1}, {lead(producer), -1}, {lead(consumer), 1}, {kConstant, rows.min}});
  }
  for (const std::vector<size_t> loaded = inStep(stages, graph); const size_t v : loaded)
    if (v != loaded[0])
      zero.push_back({{lead(v), 1}, {lead(loaded[0]), -1}});
  try {
    const IslContext context(kIslBudget);
    const auto variables = static_cast<unsigned>(1 + 2 * count);
    isl_basic_set *choices = isl_basic_set_from_constraint_matrices(
        isl_space_set_alloc(context.get().get(), 0, variables), matrixOf(context, zero, variables),
        matrixOf(context, notNegative, variables), isl_dim_cst, isl_dim_param, isl_dim_set, isl_dim_div);
    const isl::multi_val best = IslContext::own(context.get(), choices).lexmin().sample_point().multi_val();
    for (size_t v = 0; v < count; ++v)
      leads[v] = static_cast<int>(best.at(static_cast<int>(v) + 1).num_si());
    return leads;
  } catch (const isl::exception_quota &) {
    return latestLeads(stages, graph);
  }
}

/// nvcc would not see that two loops compute the same, across the branch that these need.
bool isCostly(Expr value) {
  bool found = false;
  walk(value, [&](Expr e) {
    found |= e->taps && isFloat(e.type()) && (e.is(Op::Div) || e.is(Op::Call));
    return e->taps && !found;
  });
  return found;
}

struct Retimed {
  Schedule schedule;
  int cost = 0;
};

Retimed retime(const StageGraph &stages, const Graph &graph, int direction) {
  const std::vector<int> leads = bestLeads(stages, graph);
  Retimed retimed;
  Schedule &schedule = retimed.schedule;
  schedule.direction = direction;
  schedule.stages.resize(stages.stages.size());
  std::vector<int> held(leads.size());
  std::vector<std::set<size_t>> users(leads.size());
  for (const Graph::Edge &edge : graph.edges) {
    const int gap = leads[edge.producer] - leads[edge.consumer];
    const Reach waits = {gap - edge.rows.max, gap - edge.rows.min};
    held[edge.producer] = std::max(held[edge.producer], waits.max);
    users[edge.producer].insert(edge.consumer);
    if (edge.crossesLanes) {
      std::optional<Reach> &shuffled = schedule.stages[graph.vertices[edge.producer].stage.value_or(0)].shuffled;
      (shuffled ? *shuffled : shuffled.emplace(waits)).include(waits);
    }
  }

  const std::vector<Expr> results = collect(expressionsOf(stages), Op::Result);
  size_t follows = 0;
  for (size_t v = 0; v + 1 < leads.size(); ++v) {
    const auto &[value, weight, moving, stage] = graph.vertices[v];
    const int trips = moving ? static_cast<int>(tripsOf(value[0]).value_or(1)) : 1;
    retimed.cost += weight * (held[v] + trips - 1);
    int warmUp = leads[v] + trips - 1;
    if (stage) { // A row of the outputs is right once every row that it depends on has come through.
      const Reach rows = stages.stages[*stage].cone[kMarch];
      warmUp = std::max(0, leads[v] - std::min(direction > 0 ? rows.min : -rows.max, stages.repeats ? 0 : INT_MAX));
      schedule.stages[*stage] = {leads[v], held[v], schedule.stages[*stage].shuffled, warmUp};
      ++follows;
    } else if (moving || (!value.is(Op::Fold) && (held[v] > 0 || (users[v].size() > 1 && isCostly(value))))) {
      schedule.partials.push_back({value, follows, leads[v], held[v], moving});
    } else if (held[v] > 0) {
      for (const Expr result : results)
        if (result[0] == value)
          schedule.partials.push_back({result, follows, leads[v], held[v]});
    }
    schedule.warmUp = std::max(schedule.warmUp, warmUp);
  }
  return retimed;
}

} // namespace

Schedule retime(const StageGraph &stages) {
  const bool marches =
      std::ranges::any_of(stages.stages, [](const Stage &stage) { return stage.reach[kMarch].width() > 1; });
  std::optional<Retimed> best;
  for (const int direction : {1, -1})
    for (const bool movesSums : {true, false}) {
      if (best && (!marches || (stages.halo != Halo::Loaded && direction < 0)))
        break;
      const Graph graph = graphOf(stages, direction, movesSums);
      if (Retimed next = retime(stages, graph, direction); !best || next.cost < best->cost)
        best = std::move(next);
      if (std::ranges::none_of(graph.vertices, &Graph::Vertex::moving))
        break;
    }
  return best.value_or(Retimed{}).schedule;
}

} // namespace systole
