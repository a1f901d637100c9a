// A pointer swap, a ring of three buffers and `a[t % 2]` all reach here as a loop whose body depends on its counter
// modulo a small period. If the body is the same in each phase but for which arrays it names, it is kept once, on
// roles that a ring of arrays takes in turn.
#include "Phases.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/IR/Temporary.h"
#include "systole/Transform/Passes.h"
#include "systole/Transform/PlainForm.h"

#include <algorithm>

namespace systole {
namespace {

std::set<Expr> arraysIn(const std::vector<Statement> &statements) {
  std::set<Expr> arrays;
  for (const Expr read : collect(expressionsIn(statements), Op::Load))
    arrays.insert(read[0]);
  forEachBody(statements, [&](const Body &body, const std::vector<const Loop *> &loops) {
    for (const Store &store : body.stores)
      arrays.insert(store.array);
    for (const Loop *loop : loops)
      for (const Ring &ring : loop->rings)
        arrays.insert(ring.arrays.begin(), ring.arrays.end());
  });
  return arrays;
}

/// As in `a[i][t % 2]`. The call may not see that such planes are apart.
bool areInterleaved(const Polynomial &plane, const Polynomial &rest) {
  const auto isLiteral = [](const auto &term) { return term.first.size() == 1 && !isInvariant(term.first[0]); };
  return std::ranges::all_of(plane.terms(), isLiteral) && std::ranges::any_of(rest.terms(), [&](const auto &term) {
           return !std::ranges::all_of(term.first, isInvariant) && std::abs(term.second) > std::abs(plane.content());
         });
}

/// The loop's body in one phase. The planes that the phase chooses between become arrays, unless `whole` has theirs.
std::vector<Statement> inPhase(const Loop &loop, const Phases &phases, std::int64_t phase, const std::set<Expr> &whole,
                               bool mayAssume) {
  std::vector<Statement> statements = loop.statements;
  Substitution largest;
  for (const auto &[e, turn] : phases.turns)
    largest[e] = integer(e.type(), phases.period - 1);
  Rewriter settle = substituter(phases.valuesIn(phase));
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
    // In `u[y * 64 + 2 * x + y % 2]`, the phase chooses a colour within one plane.
    if (plane.isZero() || dependsOn(settle(rest.toExpr()), loop.counter) || whole.contains(array) ||
        array.is(Op::Table) || isLocalArray(array))
      return;
    if (!mayAssume && areInterleaved(plane, rest))
      return;
    array = named(intern(Op::Offset, Type::Pointer, {array, collectTerms(settle(plane.toExpr()))}), array->name);
    bytes = rest.toExpr();
  };
  std::set<Expr> written;
  moveStores(statements, [&](Expr &array, Expr &bytes) {
    written.insert(array);
    splitPlane(array, bytes);
  });
  Rewriter splitLoads = movingLoads([&](Expr &array, Expr &bytes) {
    if (written.contains(array))
      splitPlane(array, bytes);
  });
  rewriteAll(statements, [&](Expr e) { return settle(splitLoads(e)); });
  return statements;
}

/// Finds out whether two bodies are the same but for their arrays, given that some sizes are equal.
class Matcher {
public:
  explicit Matcher(bool mayAssume) : mayAssume_(mayAssume) {}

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
    if (isHostScalar(a) && isHostScalar(b) && (mayAssume_ || !a.is(Op::Param)) && isInteger(a.type())) {
      checks.push_back({equal(a, b), "the buffers that the loop exchanges differ in '" + a->name + "'"});
      return true;
    }
    if (a->op != b->op || a->text != b->text)
      return false;
    if (a.is(Op::Counter) || a.is(Op::Carried))
      return variables_.emplace(a, b).first->second == b && match(a->operands, b->operands);
    return a->value == b->value && match(a->operands, b->operands);
  }

  bool mayAssume_;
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

/// The arrays that take the roles in a first iteration of this phase.
std::vector<Expr> turnedBy(Expr phase, const std::vector<Expr> &arrays) {
  std::vector<Expr> turned = arrays;
  for (size_t i = 0; i < arrays.size(); ++i) {
    for (size_t turns = 1; turns < arrays.size(); ++turns)
      turned[i] =
          select(equal(phase, index(static_cast<std::int64_t>(turns))), arrays[(i + turns) % arrays.size()], turned[i]);
    named(turned[i], arrays[i]->name);
  }
  return turned;
}

bool findRing(Loop &loop, const std::set<Expr> &usedElsewhere, bool mayAssume, std::vector<Check> &checks) {
  const Phases phases = phasesOf(loop, mayAssume);
  if (phases.period == 0 ||
      std::ranges::none_of(loop.statements, [](const Statement &s) { return std::holds_alternative<Loop>(s); }))
    return false;
  std::vector<Statement> first = inPhase(loop, phases, 0, usedElsewhere, mayAssume);
  std::map<Expr, std::vector<Expr>> turns;
  std::vector<Check> needed;
  for (std::int64_t phase = 0; phase < phases.period; ++phase) {
    Matcher matcher(mayAssume);
    if (!matcher.match(first, inPhase(loop, phases, phase, usedElsewhere, mayAssume)))
      return false;
    for (const auto &[array, counterpart] : matcher.counterparts)
      turns[array].push_back(counterpart);
    std::ranges::copy(matcher.checks, std::back_inserter(needed));
  }
  // The numbers of two planes are not likely to be equal, and a failed check would send the loop to the CPU.
  for (const Check &check : mayAssume ? std::vector<Check>{} : needed)
    for (const auto &[array, sequence] : turns)
      if (array.is(Op::Offset) && std::ranges::count(hostScalarsOf(std::array{array[1]}), check.holds[0]) > 0 &&
          std::ranges::all_of(sequence, [&](Expr other) { return other.is(Op::Offset) && other[0] == array[0]; }))
        return false;
  // An array that is used whole as well as by planes would seem to overlap itself.
  const bool mixesPlanes = std::ranges::any_of(
      turns, [&](const auto &turn) { return turn.first.is(Op::Offset) && turns.contains(turn.first[0]); });
  Substitution roles;
  auto rings = ringsOf(turns, roles);
  if (!rings || rings->empty() || mixesPlanes)
    return false;
  for (Ring &ring : *rings) {
    // Which of them an array is, only the call would know.
    if (!phases.start.is(Op::Constant) &&
        std::ranges::any_of(ring.arrays, [&](Expr a) { return usedElsewhere.contains(a) || isLocalArray(a); }))
      return false;
    ring.arrays = turnedBy(phases.start, ring.arrays);
  }
  // A ring has one pitch.
  Substitution sizes;
  for (const Check &check : needed)
    if (check.holds.is(Op::Eq))
      sizes[std::max(check.holds[0], check.holds[1])] = std::min(check.holds[0], check.holds[1]);
  Rewriter unify = substituter(sizes);
  Rewriter cast({}, [&](Expr e) {
    return roles.contains(e) ? roles.at(e) : !isInvariant(e) ? Expr() : e.type() == Type::Pointer ? e : unify(e);
  });
  rewriteAll(first, std::ref(cast));
  loop.statements = std::move(first), loop.rings = *rings;
  std::ranges::copy(needed, std::back_inserter(checks));
  checkPhases(phases, loop, checks);
  return true;
}

bool hasPhases(const Statement &statement, bool mayAssume) {
  const auto *loop = std::get_if<Loop>(&statement);
  return loop && loop->rings.empty() &&
         (phasesOf(*loop, mayAssume).period != 0 ||
          std::ranges::any_of(loop->statements, [&](const Statement &inner) { return hasPhases(inner, mayAssume); }));
}

bool findRingsIn(std::vector<Statement> &statements, const std::set<Expr> &usedOutside, bool mayAssume,
                 std::vector<Check> &checks) {
  bool found = false;
  for (size_t i = 0; i < statements.size(); ++i) {
    if (!hasPhases(statements[i], mayAssume))
      continue;
    Loop &loop = std::get<Loop>(statements[i]);
    std::vector<Statement> others = statements;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
    std::set<Expr> usedElsewhere = arraysIn(others);
    usedElsewhere.insert(usedOutside.begin(), usedOutside.end());
    found |= findRing(loop, usedElsewhere, mayAssume, checks) ||
             findRingsIn(loop.statements, usedElsewhere, mayAssume, checks);
  }
  return found;
}

bool findRings(Region &region, bool mayAssume) {
  std::set<Expr> readAfterwards;
  for (const LiveOut &liveOut : region.liveOuts)
    for (const Expr read : collect(liveOut.value, Op::Load))
      readAfterwards.insert(read[0]);
  return findRingsIn(region.statements, readAfterwards, mayAssume, region.checks);
}

} // namespace

void findRotatingBuffers(Region &region) { findRings(region, false); }

void findAssumedRings(PlainForm &form) {
  if (findRings(form.region, true))
    form.gain(PlainForm::IfItFuses);
}

} // namespace systole
