// A pointer swap, a ring of three buffers and `a[t % 2]` all reach here as a loop whose body depends on its counter
// modulo a small period. If the body is the same in each phase but for which arrays it names, it is kept once, on
// roles that a ring of arrays takes in turn.
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kLongestPeriod = 6;

std::vector<Expr> expressionsIn(const std::vector<Statement> &statements) {
  Region region;
  region.statements = statements;
  return expressionsOf(region);
}

std::set<Expr> arraysIn(const std::vector<Statement> &statements) {
  std::set<Expr> arrays;
  for (const Expr read : collect(expressionsIn(statements), Op::Load))
    arrays.insert(read[0]);
  forEachBody(statements, [&](const Body &body, const std::vector<const Loop *> &) {
    for (const Store &store : body.stores)
      arrays.insert(store.array);
  });
  return arrays;
}

/// `(t + c) % period`, by the value of `t + c` in the first iteration.
struct Phases {
  std::int64_t period = 0;
  std::map<Expr, std::int64_t> firstValues;
};

/// Whether a narrow type in `e` may wrap around within a run of ordinary length, and so break the turns.
bool mayWrapSoon(Expr e, std::int64_t period) {
  const auto breaks = [&](Expr cast) {
    return mayWrap(cast) && bytesOf(cast.type()) < 4 && (isSigned(cast.type()) || 256 % period != 0);
  };
  return std::ranges::any_of(collect(e, Op::Convert), breaks);
}

Phases phasesOf(const Loop &loop) {
  Phases phases;
  const Polynomial first = toPolynomial(loop.descending ? loop.counter[1] - index(1) : loop.counter[0], 64);
  const Polynomial trip = (Polynomial::atom(loop.counter) - first) * (loop.descending ? -1 : 1);
  walk(expressionsIn(loop.statements), [&](Expr e) {
    const bool wraps =
        (e.is(Op::Rem) || e.is(Op::And)) && isInteger(e.type()) && asInteger(e[1]) && dependsOn(e, loop.counter);
    const std::int64_t period = !wraps ? 0 : e.is(Op::Rem) ? e[1]->value : e[1]->value == 1 ? 2 : 0;
    if (period < 2 || period > kLongestPeriod || (phases.period != 0 && period != phases.period))
      return true;
    const bool isFlipped = e.is(Op::And) && e[0].is(Op::Not); // `~t & 1` is `(t + 1) & 1`
    if (e.is(Op::Rem) && mayWrapSoon(e[0], period))
      return true;
    const Polynomial turning = isFlipped ? withoutWrapping(e[0][0]) + 1 : withoutWrapping(e[0]);
    if (const auto value = (turning - trip).asConstant(); value && *value >= 0)
      phases.period = period, phases.firstValues[e] = *value;
    return true;
  });
  return phases;
}

/// The loop's body in one phase. The planes that the phase chooses between become arrays, unless `whole` has theirs.
std::vector<Statement> inPhase(std::vector<Statement> statements, const Phases &phases, std::int64_t phase,
                               const std::set<Expr> &whole) {
  Substitution values, largest;
  for (const auto &[e, first] : phases.firstValues)
    values[e] = integer(e.type(), (first + phase) % phases.period), largest[e] = integer(e.type(), phases.period - 1);
  Rewriter settle = substituter(values);
  const auto splitPlane = [&](Expr &array, Expr &bytes) {
    Polynomial plane, rest;
    for (const Polynomial address = toPolynomial(bytes, 64); const auto &[monomial, coefficient] : address.terms()) {
      const Polynomial term(monomial, coefficient);
      const bool choosesPlane = !isInvariant(term.toExpr()) && isInvariant(settle(term.toExpr()));
      // In `a[1 - t % 2]`, planes count back from the last.
      const Polynomial last =
          choosesPlane && coefficient < 0 ? toPolynomial(substitute(term.toExpr(), largest), 64) : 0;
      (choosesPlane ? plane : rest) += term - last;
      rest += last;
    }
    if (plane.isZero() || whole.contains(array) || array.is(Op::Table))
      return;
    array = named(intern(Op::Offset, Type::Pointer, {array, collectTerms(settle(plane.toExpr()))}), array->name);
    bytes = rest.toExpr();
  };
  std::set<Expr> written;
  const std::function<void(std::vector<Statement> &)> splitStores = [&](std::vector<Statement> &list) {
    for (Statement &statement : list)
      if (auto *loop = std::get_if<Loop>(&statement))
        splitStores(loop->statements);
      else
        for (Store &store : std::get<Body>(statement).stores)
          written.insert(store.array), splitPlane(store.array, store.bytes);
  };
  splitStores(statements);
  Rewriter splitLoads([&](Expr e) {
    std::vector<Expr> operands = e->operands;
    if (e.is(Op::Load) && written.contains(e[0]))
      splitPlane(operands[0], operands[1]);
    return rebuild(e, operands);
  });
  rewriteAll(statements, [&](Expr e) { return settle(splitLoads(e)); });
  return statements;
}

/// Finds out whether two bodies are the same but for their arrays, given that some sizes are equal.
class Matcher {
public:
  std::map<Expr, Expr> counterparts;
  std::vector<Check> checks;

  bool match(const std::vector<Statement> &a, const std::vector<Statement> &b) {
    return std::ranges::equal(a, b, [&](const Statement &left, const Statement &right) {
      const auto *first = std::get_if<Loop>(&left), *second = std::get_if<Loop>(&right);
      if (!first || !second)
        return !first && !second && match(expressionsOf(std::get<Body>(left)), expressionsOf(std::get<Body>(right)));
      return first->descending == second->descending && first->rings.empty() && second->rings.empty() &&
             match(first->counter, second->counter) && match(first->statements, second->statements);
    });
  }

private:
  bool match(const std::vector<Expr> &a, const std::vector<Expr> &b) {
    return std::ranges::equal(a, b, [&](Expr left, Expr right) { return match(left, right); });
  }

  bool match(Expr a, Expr b) {
    if (a.type() != b.type())
      return false;
    if (a.type() == Type::Pointer)
      return (a == b || (!a.is(Op::Table) && !b.is(Op::Table))) && counterparts.emplace(a, b).first->second == b;
    if ((a == b && isInvariant(a)) || !compared_.insert({a, b}).second)
      return true;
    if (isHostScalar(a) && isHostScalar(b) && !a.is(Op::Param) && isInteger(a.type())) {
      checks.push_back({equal(a, b), "the buffers that the loop exchanges differ in '" + a->name + "'"});
      return true;
    }
    if (a->op != b->op || a->text != b->text)
      return false;
    if (a.is(Op::Counter) || a.is(Op::Carried))
      return variables_.emplace(a, b).first->second == b && match(a->operands, b->operands);
    return a->value == b->value && match(a->operands, b->operands);
  }

  std::set<std::pair<Expr, Expr>> compared_;
  std::map<Expr, Expr> variables_;
};

/// Gives each array of the first phase its role, from the arrays that stand in its place in every phase.
std::optional<std::vector<Ring>> ringsOf(const std::map<Expr, std::vector<Expr>> &turns, Substitution &roles) {
  std::vector<Ring> rings;
  std::set<Expr> taken;
  for (const auto &[array, sequence] : turns)
    if (std::ranges::count(sequence, array) == std::ssize(sequence))
      taken.insert(array);
  for (const auto &[array, sequence] : turns) {
    if (std::ranges::count(sequence, array) == std::ssize(sequence))
      continue;
    auto ring =
        std::ranges::find_if(rings, [&](const Ring &known) { return std::ranges::count(known.arrays, array) > 0; });
    if (ring == rings.end()) {
      ring = rings.insert(ring, {{}, sequence});
      for (const Expr member : sequence) {
        if (!taken.insert(member).second)
          return std::nullopt;
        ring->roles.push_back(fresh(Op::Param, Type::Pointer, member->name));
      }
    }
    std::vector<Expr> turned = ring->arrays;
    const auto place = std::ranges::find(turned, array) - turned.begin();
    std::ranges::rotate(turned, turned.begin() + place);
    if (turned != sequence)
      return std::nullopt;
    roles[array] = ring->roles[static_cast<size_t>(place)];
  }
  return rings;
}

void findRing(Loop &loop, const std::set<Expr> &usedElsewhere, std::vector<Check> &checks) {
  const Phases phases = phasesOf(loop);
  if (phases.period == 0 ||
      std::ranges::none_of(loop.statements, [](const Statement &s) { return std::holds_alternative<Loop>(s); }))
    return;
  std::vector<Statement> first = inPhase(loop.statements, phases, 0, usedElsewhere);
  std::map<Expr, std::vector<Expr>> turns;
  std::vector<Check> needed;
  for (std::int64_t phase = 0; phase < phases.period; ++phase) {
    Matcher matcher;
    if (!matcher.match(first, inPhase(loop.statements, phases, phase, usedElsewhere)))
      return;
    for (const auto &[array, counterpart] : matcher.counterparts)
      turns[array].push_back(counterpart);
    std::ranges::copy(matcher.checks, std::back_inserter(needed));
  }
  // An array that is used whole as well as by planes would seem to overlap itself.
  const bool mixesPlanes = std::ranges::any_of(
      turns, [&](const auto &turn) { return turn.first.is(Op::Offset) && turns.contains(turn.first[0]); });
  Substitution roles;
  const auto rings = ringsOf(turns, roles);
  if (!rings || rings->empty() || mixesPlanes)
    return;
  Rewriter cast({}, [&](Expr e) { return roles.contains(e) ? roles.at(e) : isInvariant(e) ? e : Expr(); });
  rewriteAll(first, std::ref(cast));
  loop.statements = std::move(first), loop.rings = *rings;
  std::ranges::copy(needed, std::back_inserter(checks));
}

bool hasPhases(const Statement &statement) {
  const auto *loop = std::get_if<Loop>(&statement);
  return loop && (phasesOf(*loop).period != 0 || std::ranges::any_of(loop->statements, hasPhases));
}

void findRingsIn(std::vector<Statement> &statements, const std::set<Expr> &usedOutside, std::vector<Check> &checks) {
  for (size_t i = 0; i < statements.size(); ++i) {
    if (!hasPhases(statements[i]))
      continue;
    Loop &loop = std::get<Loop>(statements[i]);
    std::vector<Statement> others = statements;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
    std::set<Expr> usedElsewhere = arraysIn(others);
    usedElsewhere.insert(usedOutside.begin(), usedOutside.end());
    findRing(loop, usedElsewhere, checks);
    if (loop.rings.empty())
      findRingsIn(loop.statements, usedElsewhere, checks);
  }
}

} // namespace

void findRotatingBuffers(Region &region) {
  std::set<Expr> readAfterwards;
  for (const LiveOut &liveOut : region.liveOuts)
    for (const Expr read : collect(liveOut.value, Op::Load))
      readAfterwards.insert(read[0]);
  findRingsIn(region.statements, readAfterwards, region.checks);
}

} // namespace systole
