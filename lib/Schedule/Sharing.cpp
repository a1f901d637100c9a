// Values that are equal up to a shift are computed once, and travel by register or shuffle:
//
//   out = sqrt(a[y + 1]) - sqrt(a[y - 1])    becomes    root = sqrt(a[y]);  out = root[y + 1] - root[y - 1]
//
// The same operations see the same operands, so no bit changes. See test/differential/shared_values.cpp.
#include "Sharing.h"

#include "Cost.h"
#include "Graph.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"

#include <algorithm>

namespace systole {
namespace {

constexpr size_t kMaxSharedValues = 16;
constexpr double kCellsInALane = 4; // nvcc shares what these have in common without any help.

using Shift = std::array<Polynomial, 3>;

Shift operator-(Shift a, const Shift &b) {
  for (const Axis axis : kAxes)
    a.at(axis) = a.at(axis) - b.at(axis);
  return a;
}

Shift shiftOf(Expr tap) {
  return {toPolynomial(tap[kLane], 32), toPolynomial(tap[kMarch], 32), toPolynomial(tap[kMiddle], 32)};
}

Expr tapAt(const StageGraph &graph, size_t stage, const Shift &shift) {
  return graph.tap(stage, {shift[0].toExpr(Type::I32), shift[1].toExpr(Type::I32), shift[2].toExpr(Type::I32)});
}

/// Sorts a graph's nodes into classes whose members differ only in where their first tap is.
class ShiftClasses {
public:
  using Members = std::map<Expr, Shift>;

  explicit ShiftClasses(const StageGraph &graph) : graph_(graph) {
    std::vector<Expr> nodes;
    walk(expressionsOf(graph), [&](Expr e) {
      if (e->taps)
        nodes.push_back(e);
      if (e.is(Op::Fold))
        foldCounters_.insert(e[0]);
      return e->taps;
    });
    std::ranges::sort(nodes); // Operands are older than their users.
    for (const Expr e : nodes)
      classify(e);
  }

  const std::vector<Members> &all() const { return classes_; }

private:
  /// An operand without taps is itself, and any other is its class and its distance from the first.
  using Operand = std::tuple<Expr, size_t, Shift>;
  using Key = std::tuple<Op, Type, std::int64_t, std::string, std::vector<Operand>>;

  bool isSameInAllCells(Expr e) const {
    return std::ranges::none_of(e->variables, [&](Expr v) {
      return v.is(Op::Carried) || foldCounters_.contains(v) || std::ranges::count(graph_.axes, v) > 0;
    });
  }

  void add(Expr e, Key key, const Shift &shift) {
    const size_t number = numbers_.emplace(std::move(key), classes_.size()).first->second;
    classes_.resize(std::max(classes_.size(), number + 1));
    classes_[number][e] = shift;
    classOf_[e] = number;
  }

  void classify(Expr e) {
    if (e.is(Op::Tap)) { // Among interleaved channels, only the taps of one are alike.
      const int rate = graph_.stageOf(e).rate;
      Shift shift = shiftOf(e);
      const Polynomial elements = shift[kLane];
      shift[kLane] = (elements - elements.constantTerm()).dividedBy(rate) + floorDivide(elements.constantTerm(), rate);
      const Shift channel = {elements - shift[kLane] * rate};
      if (channel[kLane].asConstant())
        add(e, {e->op, e.type(), e->value, {}, {{Expr(), 0, channel}}}, shift);
      return;
    }
    if (e->op < Op::Convert)
      return;
    std::optional<Shift> first;
    std::vector<Operand> operands;
    for (const Expr operand : e->operands) {
      if (!operand->taps && isSameInAllCells(operand)) {
        operands.emplace_back(operand, 0, Shift{});
        continue;
      }
      if (!classOf_.contains(operand))
        return;
      const Shift &shift = classes_[classOf_.at(operand)].at(operand);
      const Shift distance = shift - (first ? *first : first.emplace(shift));
      if (!std::ranges::all_of(distance, [](const Polynomial &p) { return p.asConstant().has_value(); }))
        return;
      operands.emplace_back(Expr(), classOf_.at(operand), distance);
    }
    if (first)
      add(e, {e->op, e.type(), e->value, e->text, std::move(operands)}, *first);
  }

  const StageGraph &graph_;
  std::set<Expr> foldCounters_;
  std::map<Key, size_t> numbers_;
  std::vector<Members> classes_;
  std::map<Expr, size_t> classOf_;
};

/// In instructions for each cell.
double gainOf(const ShiftClasses::Members &members, const StageGraph &graph, const Target &target) {
  const auto reachAlong = [](const Polynomial &p) { return reachOf(p.toExpr()).value_or(Reach{}); };
  std::map<std::pair<int, int>, Reach> rows; // the columns at which it is computed, by row and middle row
  std::optional<Cone> all;
  for (const auto &[member, shift] : members) {
    const Cone cone = {{reachAlong(shift[kLane]), reachAlong(shift[kMarch]), reachAlong(shift[kMiddle])}};
    (all ? *all : all.emplace(cone)).include(cone);
    for (int row = cone[kMarch].min; row <= cone[kMarch].max; ++row)
      for (int middle = cone[kMiddle].min; middle <= cone[kMiddle].max; ++middle)
        rows.try_emplace({row, middle}, cone[kLane]).first->second.include(cone[kLane]);
  }
  const Cone window = all.value_or(Cone{});
  const auto timesFor = [](Reach columns) { return 1 + (columns.width() - 1) / kCellsInALane; };
  double saved = graph.halo == Halo::Loaded ? -timesFor(window[kLane]) * window[kMiddle].width() : -1;
  for (const auto &[row, columns] : rows)
    saved += timesFor(columns);
  if (saved <= 0)
    return 0;

  double cost = 0;
  walk(members.begin()->first, [&](Expr e) {
    cost += e->taps ? instructionsOf(e, target) : 0;
    return e->taps;
  });
  return saved * cost / registersOf(members.begin()->first.type()) -
         target.march.perHeldRow * window[kMarch].width() * window[kMiddle].width();
}

/// A window always takes in a lane's own cells, so members that all lie to one side are moved up to those.
Shift nearestTo(const ShiftClasses::Members &members) {
  std::optional<Reach> columns;
  for (const auto &[member, shift] : members) {
    const Reach own = reachOf(shift[kLane].toExpr()).value_or(Reach{});
    (columns ? *columns : columns.emplace(own)).include(own);
  }
  return {std::clamp(0, columns.value_or(Reach{}).min, columns.value_or(Reach{}).max)};
}

void addSharedStage(StageGraph &graph, const ShiftClasses::Members &members) {
  const Expr model = members.begin()->first;
  // The registers of merged steps were fitted to values that stay where they are.
  const Shift nearest = graph.repeats ? Shift{} : nearestTo(members), origin = members.begin()->second - nearest;
  Rewriter centre({}, [&](Expr e) {
    if (!e.is(Op::Tap))
      return e->taps ? Expr() : e;
    const Shift inElements = {origin[kLane] * graph.stageOf(e).rate, origin[kMarch], origin[kMiddle]};
    return tapAt(graph, static_cast<size_t>(e->value), shiftOf(e) - inElements);
  });
  const Expr value = centre(model);
  const std::string name = !model->name.empty()  ? model->name
                           : model.is(Op::Div)   ? "quotient"
                           : isSquareRoot(model) ? "root"
                                                 : "term";
  Substitution taps;
  graph.stages.push_back({{fresh(Op::Temporary, Type::Pointer, name), model.type(), {}, {}}});
  for (const auto &[member, shift] : members)
    taps[member] = tapAt(graph, graph.stages.size() - 1, shift - nearest);
  Rewriter useTaps = substituter(std::move(taps));
  rewriteAll(graph, std::ref(useTaps));
  graph.stages.back().value = value;
  normalise(graph);
}

} // namespace

std::optional<StageGraph> shareShiftedValues(const StageGraph &graph, const Target &target) {
  std::optional<StageGraph> shared;
  for (size_t count = 0; count < kMaxSharedValues; ++count) {
    const ShiftClasses classes(shared ? *shared : graph);
    const ShiftClasses::Members *best = nullptr;
    double bestGain = 0;
    for (const ShiftClasses::Members &members : classes.all())
      if (const double gain = gainOf(members, graph, target); gain > bestGain) {
        best = &members;
        bestGain = gain;
      }
    if (!best)
      break;
    addSharedStage(shared ? *shared : shared.emplace(graph), *best);
  }
  return shared;
}

} // namespace systole
