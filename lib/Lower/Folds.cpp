// The Evaluator's loops over taps.
#include "Evaluator.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>
#include <utility>

namespace systole {
namespace {

/// Those of taps that every trip makes. One that only a side of a choice needs often has the zeros that it avoids.
std::set<Expr> divisionsIn(Expr fold) {
  std::set<Expr> found;
  for (std::vector<Expr> roots = {fold}; !roots.empty();)
    walk(std::exchange(roots, {}), [&](Expr e) {
      if (e->taps && isDivisionOrRoot(e))
        found.insert(e);
      if (e.is(Op::Select))
        roots.push_back(e[0]);
      return e->taps && !e.is(Op::Select);
    });
  return found;
}

} // namespace

/// A branch after each division would keep the trips from overlapping. So the loop runs without, and once more if any
/// needed its slow path.
void Evaluator::run(Expr node) {
  std::set<Expr> seen;
  for (const Expr operand : operandsOf(node))
    hoist(operand, seen);

  std::set<Expr> quick = isInFold_ ? std::set<Expr>{} : divisionsIn(node);
  std::erase_if(quick, [&](Expr e) { return writer_.find(e) || dialect_.stands(e); });
  const bool wasInFold = std::exchange(isInFold_, true), mayRunAgain = !quick.empty();
  if (mayRunAgain) {
    areRounded_ = writer_.declare({"bool", "are_rounded", "true"});
    quick_ = std::move(quick);
  }
  const std::vector<Code> variables = runTrips(node);
  if (mayRunAgain) {
    quick_.clear();
    writer_.when(prefix("!", areRounded_), [&] {
      for (size_t i = 0; const Code &again : runTrips(node))
        writer_.add(Assign{variables[i++], again});
    });
  }
  isInFold_ = wasInFold;
  writer_.bind(node, {});
  for (size_t i = 0; i < variables.size(); ++i)
    writer_.bind(resultOf(node, i), variables[i]);
}

Code Evaluator::quickly(Expr division, std::vector<Code> operands) const {
  if (division.is(Op::Div) && division[0] == floating(Type::F32, 1))
    return Code("quickReciprocal")(areRounded_, operands[1]);
  operands.insert(operands.begin(), areRounded_);
  return Code(division.is(Op::Div) ? "quickQuotient" : "quickRoot").with(std::move(operands));
}

std::vector<Code> Evaluator::runTrips(Expr node) {
  const Fold fold = Fold::of(node);
  writer_.workOn(node);
  std::vector<Code> variables;
  for (const auto &[self, initial, next] : fold.variables) {
    const Code start = (*this)(initial);
    const bool continues = continued_.contains(node) && continued_.at(node) == initial;
    variables.push_back(continues ? start : writer_.declare({variableTypeOf(self.type()), self->name, start}));
    if (next.is(Op::Result) && uses_[self] == 1 && fold.variables.size() == 1)
      continued_[next[0]] = self;
  }

  const size_t folds = collect(node, Op::Fold).size();
  const bool isShort = tripsOf(fold.counter).value_or(INT64_MAX) <= kMaxUnrolledTrips;
  const bool indexesRegisters =
      node->taps && std::ranges::any_of(collect(node, Op::Tap), [&](Expr tap) { return dependsOn(tap, fold.counter); });
  const int unroll = folds > 1 && !dialect_.unrollsOuterFolds ? (folds == 2 ? dialect_.rowsAtOnce : 1)
                     : isShort || indexesRegisters            ? kUnrollFully
                                                              : kUnrollAsUsual;
  const auto trip = [&] {
    for (size_t i = 0; i < variables.size(); ++i)
      writer_.bind(fold.variables[i].self, variables[i]);
    if (!isTrue(fold.proceed))
      writer_.add(onlyIf((*this)(negate(fold.proceed)), Leave{"break"}));
    assume(fold.proceed);
    std::vector<Code> nexts;
    for (const Fold::Variable &variable : fold.variables) {
      Code &next = nexts.emplace_back(assigned(variable.next));
      const auto changedBefore = [&](const Code &part) {
        return std::count(variables.begin(), variables.begin() + std::ssize(nexts) - 1, part) > 0;
      };
      if (next.has(changedBefore))
        next = writer_.let(variableTypeOf(variable.self.type()), variable.self->name + "_next", next);
    }
    for (size_t i = 0; i < variables.size(); ++i)
      if (nexts[i] != variables[i]) {
        writer_.workOn(fold.variables[i].next);
        writer_.add(Assign{variables[i], nexts[i]});
      }
  };
  const bool branches = std::exchange(dialect_.branches, dialect_.branches && dialect_.branchesInFolds);
  loop(fold.counter, fold.descending, unroll, trip, dialect_.permission({fold.counter, fold.proceed}));
  dialect_.branches = branches;
  return variables;
}

} // namespace systole
