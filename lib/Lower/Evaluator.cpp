#include "Evaluator.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>
#include <utility>

namespace systole {
namespace {

constexpr size_t kLongestInline = 72, kLongestRepeated = 28;
constexpr int kDeepestChoices = 32; // Each level looks through all below it, and a subscripted local array makes many.

} // namespace

Evaluator::Evaluator(Writer &writer, const Plan &plan, const std::vector<Expr> &roots, Dialect dialect)
    : writer_(writer), plan_(plan), dialect_(std::move(dialect)) {
  countUses(roots);
}

/// Those that its code is made from, apart from a load's guard, which is often known where it stands.
std::vector<Expr> Evaluator::operandsOf(Expr e) const {
  if (e.is(Op::Counter) || e.is(Op::Table) || writer_.find(e) || dialect_.stands(e))
    return {};
  if (e.is(Op::Load))
    return {subscriptOf(e[0], e[1], e.type())};
  if (!e.is(Op::Fold))
    return e->operands;
  const Fold fold = Fold::of(e);
  std::vector<Expr> operands = {fold.counter[0], fold.counter[1], fold.proceed};
  for (const Fold::Variable &variable : fold.variables)
    operands.insert(operands.end(), {variable.initial, variable.next});
  return operands;
}

void Evaluator::countUses(const std::vector<Expr> &roots) {
  std::vector<Expr> pending = roots, guards;
  while (!pending.empty()) {
    const Expr e = pending.back();
    pending.pop_back();
    if (++uses_[e] > 1)
      continue;
    std::ranges::copy(operandsOf(e), std::back_inserter(pending));
    if (e.is(Op::Load))
      std::ranges::copy(conjunctsOf(e[2]), std::back_inserter(guards));
  }
  for (const Expr guard : guards)
    if (!uses_.contains(guard))
      countUses({guard});
}

bool Evaluator::deservesName(Expr e, const Code &code) {
  if (code.kind == Code::Atom || (nameless_.contains(e) && code.length() <= 2 * kLongestInline))
    return false;
  if (dialect_.keepsNames && !e->name.empty() && !e.is(Op::Tap) && !e.is(Op::Result))
    return true;
  const bool costly = (e->loads || e->taps) && !e.is(Op::Tap) && !e.is(Op::Convert);
  return (dialect_.probe && e.is(Op::Load)) || code.length() > kLongestInline ||
         (uses_[e] > 1 && (costly || code.length() > kLongestRepeated));
}

Code Evaluator::hold(Expr e, Code code) {
  writer_.workOn(e);
  const std::string type = variableTypeOf(e.type());
  return e->name.empty() ? writer_.temporary(type, std::move(code)) : writer_.let(type, e->name, std::move(code));
}

Code Evaluator::operator()(Expr e) {
  if (const Code *known = writer_.find(e))
    return *known;
  if (e.is(Op::Constant))
    return literal(e);
  Code code;
  if (dialect_.stands(e)) {
    code = dialect_.standIn(e);
    writer_.bind(e, code);
    return code;
  }
  if (e.is(Op::Fold) || e.is(Op::Result)) {
    run(e.is(Op::Fold) ? e : e[0]);
    return *writer_.find(e);
  }
  if (e.is(Op::Load)) {
    code = read(e);
  } else if (e.is(Op::Select) && dialect_.branches && choices_ < kDeepestChoices) {
    ++choices_;
    code = choose(e);
    --choices_;
  } else {
    std::vector<Code> operands;
    for (const Expr operand : operandsOf(e))
      operands.push_back((*this)(operand));
    code = quick_.contains(e) ? hold(e, quickly(e, std::move(operands))) : spell(e, std::move(operands), dialect_.side);
    if (castOf(code) && castOf(code.operands[1])) // Two conversions are easier to read one at a time.
      code.operands[1] = writer_.temporary(cudaNameOf(*castOf(code.operands[1])), code.operands[1]);
  }
  if (deservesName(e, code))
    code = hold(e, std::move(code));
  if (dialect_.probe && e.is(Op::Load))
    writer_.add(Perform{Code("discard")(code)});
  writer_.bind(e, code);
  return code;
}

Code Evaluator::assigned(Expr e) {
  if (uses_[e] <= 1 && !dialect_.probe)
    nameless_.insert(e);
  writer_.workOn(e);
  Code code = (*this)(e);
  writer_.workOn(e); // Its parts may have been other statements'.
  return code;
}

Code Evaluator::fixed(Expr e) {
  Code code = (*this)(e);
  if (code.kind != Code::Atom && e->loads)
    writer_.bind(e, code = hold(e, code));
  return code;
}

/// Evaluates here all of `e` that can be.
void Evaluator::hoist(Expr e, std::set<Expr> &seen) {
  if (!seen.insert(e).second)
    return;
  if (std::ranges::all_of(e->variables, [&](Expr variable) { return writer_.find(variable); }))
    (*this)(e);
  else
    for (const Expr operand : operandsOf(e))
      hoist(operand, seen);
}

/// Evaluates here the parts of a branch that something else needs too.
void Evaluator::hoistShared(Expr branch) {
  std::map<Expr, int> inside;
  for (std::vector<Expr> pending = {branch}; !pending.empty();) {
    const Expr e = pending.back();
    pending.pop_back();
    if (++inside[e] == std::max(uses_[e], 1))
      std::ranges::copy(operandsOf(e), std::back_inserter(pending));
  }
  std::set<Expr> seen;
  for (const auto &[e, count] : inside)
    if (count < uses_[e])
      hoist(e, seen);
}

void Evaluator::assume(Expr condition) {
  for (const Expr conjunct : conjunctsOf(condition))
    writer_.bind(conjunct, "true");
  if (!condition.is(Op::Constant))
    writer_.bind(condition, "true");
}

Code Evaluator::guardOf(Expr condition) {
  if (!condition.is(Op::And) || (writer_.find(condition) && writer_.find(condition)->kind == Code::Atom))
    return (*this)(condition);
  Code first = guardOf(condition[0]);
  return conjunction(std::move(first), guardOf(condition[1]));
}

Code Evaluator::choose(Expr select) {
  const Code test = guardOf(select[0]);
  if (test == "true")
    return (*this)(select[1]);
  hoistShared(select[1]), hoistShared(select[2]);
  const bool isTemporary = select->name.empty();
  const std::string variable = writer_.name(isTemporary ? "temporary" : select->name);
  Code first, second;
  Block then = writer_.nested([&] { assume(select[0]), first = armOf(select, 1, assigned(select[1])); });
  Block otherwise = writer_.nested([&] { assume(negate(select[0])), second = armOf(select, 2, assigned(select[2])); });
  if (then.empty() && otherwise.empty()) {
    writer_.release(variable);
    return conditional(test, first, second);
  }
  then.emplace_back(Assign{variable, first});
  if (otherwise.empty() && second.kind == Code::Atom) {
    writer_.add(Declare{variableTypeOf(select.type()), variable, second, {}, {}, isTemporary});
  } else {
    writer_.add(Declare{variableTypeOf(select.type()), variable, {}, {}, {}, isTemporary});
    otherwise.emplace_back(Assign{variable, second});
  }
  writer_.add(If{test, std::move(then), std::move(otherwise)});
  return variable;
}

void Evaluator::assumeInRange(const std::vector<Expr> &counters) {
  const auto isAtHand = [&](Expr bound) {
    bool all = true;
    walk({bound}, [&](Expr e) {
      all &= writer_.find(e) || e.is(Op::Constant) || (e->op >= Op::Convert && isInteger(e.type()));
      return !writer_.find(e);
    });
    return all;
  };
  writer_.withOwnValues([&] {
    for (const Expr counter : counters)
      for (const Expr test : {lessEqual(counter[0], toIndex(counter)), less(toIndex(counter), counter[1])})
        if (isAtHand(test))
          writer_.add(Assume{Evaluator(writer_, plan_, {}).assigned(test)});
  });
}

void Evaluator::when(Expr condition, const Writer::Action &action, const Code &permission) {
  writer_.when(conjunction(permission, guardOf(condition)), [&] { assume(condition), action(); });
}

void Evaluator::loop(Expr counter, bool descending, int unroll, const Writer::Action &action, const Code &permission,
                     Trips trips) {
  const Expr skipped = trips.first ? trips.first : index(0);
  const Type type =
      counter.type() == Type::I32 || (asInteger(counter[0]) && reachOf(toIndex(counter))) ? Type::I32 : Type::I64;
  const auto bound = [&](Expr e) {
    return (*this)(e.is(Op::Constant) || (e.is(Op::Convert) && e[0].type() == type) ? convert(type, e) : e);
  };
  const Code first = descending ? bound(counter[1] - index(1) - skipped) : bound(counter[0] + skipped),
             limit = bound(!trips.end   ? counter[descending ? 0 : 1]
                           : descending ? counter[1] - trips.end
                                        : counter[0] + trips.end);
  std::string name;
  Block body = writer_.nested([&] {
    name = writer_.name(counter->name);
    writer_.bind(counter, counter.type() == type ? Code(name) : Code(std::string(cudaNameOf(counter.type())))(name));
    action();
  });
  writer_.add(For{Declare{variableTypeOf(type), name, first},
                  conjunction(permission, infix(name, descending ? ">=" : "<", limit)),
                  prefix(descending ? "--" : "++", name), unroll, std::move(body)});
}

} // namespace systole
