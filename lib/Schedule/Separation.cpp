// An integer sum, minimum or maximum over a box is one over its rows, and each row serves many boxes:
//
//   for j: for i: if (|j| <= r && |i| <= r) s += in@(i, j)
//
// becomes the stage `for i: if (|i| <= r) row += in@(i, 0)`, and `for j: if (|j| <= r) s += row@(0, j)`. The loops stay
// loops, so their tests may be of variables, which Regrouping.cpp cannot take. See test/differential/boxes.cpp.
#include "Separation.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

bool isCarried(Expr e) {
  return std::ranges::any_of(e->variables, [](Expr variable) { return variable.is(Op::Carried); });
}

bool isIdempotent(Op op) { return op != Op::Add && op != Op::Xor; }

/// What one variable of a nest of folds does: for all values of the counters that pass the tests, it takes in the term.
struct Box {
  std::vector<Expr> counters, tests;
  Op op = Op::Constant;
  Expr term;

  /// False unless `next` is `self`, combined with what no variable affects.
  bool read(Expr self, Expr next) {
    if (next.is(Op::Select) && next[2] == self && !isCarried(next[0])) {
      std::ranges::copy(conjunctsOf(next[0]), std::back_inserter(tests));
      return read(self, next[1]);
    }
    if (!next.is(Op::Result))
      return readTerm(self, next);
    const Fold inner = Fold::of(next[0]);
    const Fold::Variable &variable = inner.variables.at(static_cast<size_t>(next->value));
    return variable.initial == self && enter(inner) && read(variable.self, variable.next);
  }

  bool enter(const Fold &fold) {
    counters.push_back(fold.counter);
    return isTrue(fold.proceed) && asInteger(fold.counter[0]) && tripsOf(fold.counter) > 0;
  }

private:
  static Expr beforeWidening(Expr e) {
    return e.is(Op::Convert) && isInteger(e.type()) && isInteger(e[0].type()) && preservesValue(e[0].type(), e.type())
               ? beforeWidening(e[0])
               : e;
  }

  bool readTerm(Expr self, Expr next) {
    const Type type = self.type();
    const Expr wide = next.is(Op::Convert) ? next[0] : next;
    op = wide.is(Op::Sub) ? Op::Add : wide->op;
    const bool ranks = op == Op::Min || op == Op::Max;
    const bool regroups = ranks || op == Op::Add || (op >= Op::And && op <= Op::Xor);
    if (!isInteger(type) || !isInteger(wide.type()) || !regroups)
      return false;
    const size_t own = beforeWidening(wide[0]) == self || wide.is(Op::Sub) ? 0 : 1;
    const Expr other = beforeWidening(wide[1 - own]);
    term = convert(type, wide.is(Op::Sub) ? unary(Op::Neg, wide[1]) : other);
    return beforeWidening(wide[own]) == self && !isCarried(other) && (!ranks || preservesValue(other.type(), type));
  }
};

Expr identityOf(Op op, Type type) {
  const std::int64_t ones = isSigned(type) || bytesOf(type) == 8 ? -1 : maxOf(type);
  return integer(type, op == Op::Max   ? minOf(type)
                       : op == Op::And ? ones
                       : op == Op::Min ? (isSigned(type) ? maxOf(type) : ones)
                                       : 0);
}

std::vector<Expr> factorsOf(Expr e) {
  if (!e.is(Op::Mul))
    return {e};
  std::vector<Expr> factors = factorsOf(e[0]);
  std::ranges::copy(factorsOf(e[1]), std::back_inserter(factors));
  return factors;
}

class Separator {
public:
  explicit Separator(const StageGraph &graph) : graph_(graph) {}

  /// Empty unless `e` is the result of a box that has been taken apart.
  Expr separated(Expr e) {
    if (!e.is(Op::Result))
      return {};
    const Fold fold = Fold::of(e[0]);
    const Fold::Variable &variable = fold.variables.at(static_cast<size_t>(e->value));
    Box box;
    if (!box.enter(fold) || !box.read(variable.self, variable.next) || box.counters.size() < 2)
      return {};
    // From the inside out: along the lanes, the middle axis, and the march.
    const std::vector<Expr> taps = collect(box.term, Op::Tap);
    std::ranges::sort(box.counters, {}, [&](Expr counter) {
      const auto moves = [&](Axis axis) {
        return std::ranges::any_of(taps, [&](Expr tap) { return dependsOn(tap[axis], counter); });
      };
      return std::tuple(!moves(kLane), !moves(kMiddle), counter);
    });
    // A start that is known keeps the rows as narrow as the source's values.
    const Expr start =
        isIdempotent(box.op) && isInvariant(variable.initial) ? variable.initial : identityOf(box.op, e.type());
    const std::string &name = variable.self->name;
    while (box.counters.size() > 1) {
      const Expr factor = takeOuterFactors(box);
      const Expr row = foldInnermost(box, start, name + "_row");
      box.term = factor * asStage(row, box.counters, name + "_row");
    }
    return named(foldInnermost(box, rewrite(variable.initial), name), e->name);
  }

  Rewriter rewrite{{}, [this](Expr e) { return separated(e); }};
  std::vector<Stage> stages;

private:
  /// Those of a sum's terms that are the same throughout a row, such as `k[j]` in `k[j] * k[i] * in@(i, j)`.
  static Expr takeOuterFactors(Box &box) {
    const std::vector<Expr> factors = box.op == Op::Add ? factorsOf(box.term) : std::vector{box.term};
    Expr outer = box.term = integer(box.term.type(), 1);
    for (const Expr factor : factors) {
      Expr &product = box.op != Op::Add || factor->taps || dependsOn(factor, box.counters[0]) ? box.term : outer;
      product = product * factor;
    }
    return outer;
  }

  /// Takes the first counter from the box, with its tests.
  static Expr foldInnermost(Box &box, Expr initial, const std::string &name) {
    const Expr counter = box.counters[0], self = fresh(Op::Carried, initial.type(), name);
    box.counters.erase(box.counters.begin());
    const auto isOwn = [&](Expr test) { return box.counters.empty() || dependsOn(test, counter); };
    std::vector<Expr> tests;
    std::ranges::copy_if(box.tests, std::back_inserter(tests), isOwn);
    std::erase_if(box.tests, isOwn);
    const Expr trip = fresh(Op::Counter, counter.type(), counter->name, counter->operands);
    const Expr next = substitute(select(allOf(tests), binary(box.op, self, box.term), self), {{counter, trip}});
    return result(Fold{trip, false, boolean(true), {{self, initial, next}}}.node(), 0);
  }

  /// A tap of a new stage, if the outer counters only move all of the row's taps alike. Otherwise the row itself.
  Expr asStage(Expr row, const std::vector<Expr> &outer, const std::string &name) {
    const std::vector<Expr> taps = collect(row, Op::Tap);
    if (taps.empty())
      return row;
    std::array<Polynomial, 3> shift;
    for (const Axis axis : {kMarch, kMiddle}) {
      const Polynomial offset = toPolynomial(taps[0][axis], 32);
      for (const Expr counter : outer)
        shift.at(axis) += Polynomial({counter}, offset.coefficient({counter}));
      if (!shift.at(axis).isZero())
        shift.at(axis) += offset.constantTerm();
    }
    const auto offsets = [](const std::function<Polynomial(Axis)> &along) {
      return std::vector{along(kLane).toExpr(Type::I32), along(kMarch).toExpr(Type::I32),
                         along(kMiddle).toExpr(Type::I32)};
    };
    const Expr value = Rewriter({}, [&](Expr e) {
      return e.is(Op::Tap) ? rebuild(e, offsets([&](Axis axis) { return toPolynomial(e[axis], 32) - shift.at(axis); }))
                           : Expr();
    })(row);
    if (!value->variables.empty())
      return row;
    stages.push_back({{fresh(Op::Temporary, Type::Pointer, name), row.type(), {}, {}}, value});
    return intern(Op::Tap, row.type(), offsets([&](Axis axis) { return shift.at(axis); }),
                  std::ssize(graph_.stages) + std::ssize(stages) - 1);
  }

  const StageGraph &graph_;
};

} // namespace

std::optional<StageGraph> separateBoxes(const StageGraph &graph) {
  if (graph.halo == Halo::Packed)
    return std::nullopt;
  StageGraph rows = graph;
  Separator separator(graph);
  rewriteAll(rows, std::ref(separator.rewrite));
  if (separator.stages.empty())
    return std::nullopt;
  std::ranges::copy(separator.stages, std::back_inserter(rows.stages));
  normalise(rows);
  return rows;
}

} // namespace systole
