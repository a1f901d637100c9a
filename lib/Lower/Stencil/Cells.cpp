// The march's loops over a lane's cells.
#include "March.h"

#include <algorithm>
#include <utility>

namespace systole {
namespace {

constexpr size_t kMaxDividedCells = 16; // at once: each takes up to three registers

} // namespace

void March::bindCounter(size_t axis, Code position) {
  const Expr counter = graph_.axes[axis];
  writer_.bind(counter, writer_.let(variableTypeOf(counter.type()), counter->name, std::move(position)));
}

void March::eachMiddleRow(const Writer::Action &action, Reach extra) {
  if (!hasMiddle_)
    return action();
  writer_.forEach("m", number(extra.min), plus("kMiddleRows", extra.max), [&](const Code &middle) {
    writer_.bind(middle_, middle);
    action();
  });
}

bool March::isAtHand(Expr e, const Group &group) const {
  return e.is(Op::Tap) || divided_.contains(e) || invariants_.contains(e) ||
         (held_.contains(e) && group.extra.isPoint() && std::ranges::count(group.own, e) == 0);
}

bool March::differsInTile(Expr e) const {
  const auto tiled = graph_.axes.begin() + std::ssize(corner_);
  return isData(e) || std::any_of(graph_.axes.begin(), tiled, [&](Expr axis) { return dependsOn(e, axis); });
}

Code March::enterCell(const Code &cell, const Polynomial &row, const Cone &halo) {
  if (isPacked_) {
    const Polynomial firstRow = row + (atom(row_) + (isWarm_ ? 0 : schedule_.warmUp)) * -row.coefficient({row_});
    const bool isInTile = reachOf(firstRow.toExpr()).value_or(Reach{-1, 0}).min >= 0;
    bindCounter(kLane, tile_.dot("column")(cell, labelled("halo", halo[kLane].max)));
    bindCounter(kMarch, tile_.dot("row")(isInTile ? code(row) : Code("max")(code(row), "0"),
                                         labelled("halo", halo[kMarch].max)));
    return conjunction(isInTile ? "true" : infix(code(row), ">=", "0"), tile_.dot("has")(cell, code(row)));
  }
  const std::array<Code, 3> place = {infix(infix(Code("laneIndex")(), "*", "kCells"), "+", cell), code(row), middle()};
  for (size_t axis = 0; axis < corner_.size(); ++axis)
    bindCounter(axis, infix(tileAt(axis), axis == kMarch && schedule_.direction < 0 ? "-" : "+", place.at(axis)));
  return loadsHalo_ ? tile_.dot("has")(place[kLane], place[kMarch], place[kMiddle]) : "true";
}

void March::eachCell(const Group &group, const CellAction &action) {
  const Reach extra = group.extra[kLane];
  writer_.forEach("c", number(extra.min), plus(words_, extra.max), [&](const Code &cell) {
    writer_.bind(cell_, cell);
    const bool checks = graph_.halo != Halo::Recomputed;
    if (const Code isOwn = enterCell(cell, present_ + group.lead); checks)
      active_ = writer_.let("bool", "active", isOwn);

    Dialect dialect;
    dialect.branches = checks; // A deep march has too few warps to hide them.
    // Cells outside the tile compute on garbage, which must not lead them anywhere. A fusion's loads have guards for
    // it, and a packed tile's counters stay in the image.
    dialect.permission = [&](const std::vector<Expr> &steering) {
      const auto mayStray = [&](Expr e) { return isPacked_ ? isData(e) : differsInTile(e); };
      return checks && std::ranges::any_of(steering, mayStray) ? active_ : "true";
    };
    dialect.stands = [&](Expr e) { return isAtHand(e, group); };
    dialect.standIn = [&](Expr e) {
      if (const auto found = divided_.find(e); found != divided_.end())
        return found->second.first[code(found->second.second + atom(cell_))];
      if (invariants_.contains(e))
        return invariantAt(e);
      return e.is(Op::Tap) ? tapAt(e, group.lead)
                           : heldAt(held_.at(e), held_.at(e).newest + held_.at(e).lead - group.lead);
    };
    Evaluator evaluate(writer_, plan_, group.values, dialect);
    action(evaluate);
  });
}

/// Some of one kind whose operands need no other. One that only a side of a choice needs is left there: its operands
/// are often the zeros that the choice avoids.
std::vector<Expr> March::nextDivisions(const Group &group) const {
  const auto within = [&](std::vector<Expr> roots) {
    std::set<Expr> found;
    while (!roots.empty())
      walk(std::exchange(roots, {}), [&](Expr e) {
        if (!e->taps || e->op < Op::Convert || isAtHand(e, group))
          return false;
        if (isDivisionOrRoot(e))
          found.insert(e);
        if (e.is(Op::Select))
          roots.push_back(e[0]);
        return !e.is(Op::Select);
      });
    return found;
  };
  const size_t cells = static_cast<size_t>(schedule_.cells) + group.extra[kLane].width() - 1;
  std::vector<Expr> ready;
  for (const Expr e : within(group.values))
    if ((ready.empty() ||
         (e->op == ready[0]->op && e.type() == ready[0].type() && (ready.size() + 1) * cells <= kMaxDividedCells)) &&
        within(e->operands).empty())
      ready.push_back(e);
  return ready;
}

void March::divideRow(const Group &group, const std::vector<Expr> &divisions) {
  const Expr kind = divisions[0];
  writer_.workOn(kind);
  const bool divides = kind.is(Op::Div);
  const int cells = schedule_.cells / graph_.cellsInWord + group.extra[kLane].width() - 1;
  const Code each = plus(words_, group.extra[kLane].width() - 1);
  const auto declare = [&](const char *wish) {
    return writer_.declare({variableTypeOf(kind.type()),
                            wish,
                            {},
                            {divisions.size() == 1 ? each : infix(number(std::ssize(divisions)), "*", each)}});
  };
  const auto placeOf = [&](size_t i) { return Polynomial(static_cast<int>(i) * cells - group.extra[kLane].min); };

  std::vector<Code> operands = {declare(divides ? "numerators" : "radicands")};
  if (divides)
    operands.push_back(declare("divisors"));
  Group parts = group;
  parts.values.clear();
  for (const Expr division : divisions)
    parts.values.insert(parts.values.end(), division->operands.begin(), division->operands.end());
  eachCell(parts, [&](Evaluator &evaluate) {
    for (size_t i = 0; i < divisions.size(); ++i)
      for (size_t side = 0; side < operands.size(); ++side)
        writer_.add(Assign{operands[side][code(placeOf(i) + atom(cell_))], evaluate.assigned(divisions[i][side])});
  });
  const Code results = declare(divides ? "quotients" : "roots");
  operands.insert(operands.begin(), results);
  writer_.add(Perform{Code(divides ? "divideRow" : "squareRootRow").with(operands)});
  for (size_t i = 0; i < divisions.size(); ++i)
    divided_[divisions[i]] = {results, placeOf(i)};
}

void March::computeCells(const Group &group, const CellAction &action) {
  for (std::vector<Expr> divisions; !(divisions = nextDivisions(group)).empty();)
    divideRow(group, divisions);
  eachCell(group, action);
  divided_.clear();
}

} // namespace systole
