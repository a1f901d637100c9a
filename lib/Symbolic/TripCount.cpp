#include "systole/Symbolic/TripCount.h"

#include "Ranges.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

constexpr const char *kWraps = "has a counter that wraps around";
constexpr const char *kExtreme = "has a bound near the end of its type";
constexpr const char *kNeverMet = "has a test that its counter never reaches";
constexpr const char *kBackwards = "has a step that does not lead towards its bound";

Polynomial valueOf(Expr e) { return toPolynomial(toIndex(e), 64); }

Expr withoutWidening(Expr e) {
  while (e.is(Op::Convert) && isInteger(e[0].type()) && preservesValue(e[0].type(), e.type()))
    e = e[0];
  return e;
}

/// Like `y - 1`, an unsigned value that is likely to be huge at an edge.
bool subtracts(Expr e) {
  return std::ranges::any_of(toResidue(e).terms(), [](const auto &term) { return term.second < 0; });
}

/// One of the comparisons that a loop's condition joins: `left < right`, `left <= right` or `left != right`.
struct Test {
  Expr test;
  Expr a, b;              // its sides before the first trip
  Polynomial left, right; // what they gain in each
  Expr trips = {};
  Expr never = boolean(false); // it holds for longer than any loop runs, whatever `trips` says
  bool endsByWrapping = false; // `trips` allows for the moving side's wrapping

  Polynomial closing() const { return left - right; }
  bool hasUnitStep() const { return std::abs(closing().asConstant().value_or(0)) == 1; }
  /// Null if both move.
  Expr movingSide() const {
    return right.isZero() ? withoutWidening(test[0]) : left.isZero() ? withoutWidening(test[1]) : Expr();
  }
};

class TripCounter {
public:
  explicit TripCounter(const LoopHead &head) : head_(head) {
    for (const auto &[variable, induction] : head.inductions)
      start_[variable] = induction.initial;
  }

  std::optional<TripCount> count() {
    for (const Expr test : conjunctsOf(head_.condition))
      if (!varies(test))
        enter(test);
      else if (!add(test))
        return std::nullopt;
    isOnlyExit_ = tests_.size() == 1 && !head_.hasOtherExit;
    for (Test &test : tests_)
      if (!(test.test.is(Op::Ne)           ? countUntilEqual(test)
            : test.closing().content() < 0 ? countUntilWrapped(test)
                                           : countUntilPassed(test)))
        return std::nullopt;
    if (tests_.empty())
      return std::nullopt;
    takeTheFirstToFail();
    for (const Test &test : tests_)
      for (const Expr side : test.test->operands)
        assumeStraight(withoutWidening(side), test);
    assumeStraightCounters();
    for (const Test &test : tests_)
      if (test.movingSide() && !test.endsByWrapping)
        count_.straight.insert(test.movingSide());
    return std::ranges::all_of(count_.assumed,
                               [&](const Check &check) { return !isFalse(check.holds) && canCheck(check.holds); })
               ? std::optional(count_)
               : std::nullopt;
  }

private:
  bool varies(Expr e) const {
    return std::ranges::any_of(e->variables, [&](Expr variable) { return head_.varying.contains(variable); });
  }
  bool canCheck(Expr condition) const { return isCheckable(condition, head_.isInTrial); }
  void enter(Expr condition) { count_.entered = both(count_.entered, condition); }
  void assume(Expr condition, const char *reason) {
    for (const Expr holds : conjunctsOf(condition))
      if (std::ranges::find(count_.assumed, holds, &Check::holds) == count_.assumed.end())
        count_.assumed.push_back({holds, reason});
  }

  /// What `e` gains in each iteration.
  std::optional<Polynomial> slopeOf(Expr e) const {
    Polynomial rest = withoutWrapping(e), slope;
    for (const auto &[variable, induction] : head_.inductions)
      slope += rest.extractFactorOf(variable) * toResidue(induction.step);
    const auto isVarying = [&](Expr atom) { return varies(atom); };
    return rest.hasAtom(isVarying) || slope.hasAtom(isVarying) ? std::nullopt : std::optional(slope);
  }

  bool add(Expr test) {
    if (!isComparison(test) || test.is(Op::Eq) || !isInteger(test[0].type()))
      return false;
    const auto left = slopeOf(test[0]), right = slopeOf(test[1]);
    if (!left || !right || *left == *right)
      return false;
    tests_.push_back({test, substitute(test[0], start_), substitute(test[1], start_), *left, *right});
    return !varies(tests_.back().a) && !varies(tests_.back().b);
  }

  bool holdsInduction(Expr e, bool Induction::*property) const {
    return std::ranges::any_of(e->variables, [&](Expr variable) {
      return head_.inductions.contains(variable) && head_.inductions.at(variable).*property;
    });
  }

  /// Whether `e` may wrap around as a whole. Its narrower parts may do so on their own.
  bool wraps(Expr e) const {
    return toPolynomial(e, kExact).hasAtom([&](Expr atom) {
      return varies(atom) && bitsOf(atom.type()) >= bitsOf(e.type()) &&
             (mayWrap(atom) || holdsInduction(atom, &Induction::wraps));
    });
  }

  bool mayWrapAnywhere(const Test &test) const {
    return holdsInduction(test.test, &Induction::wraps) || wraps(test.test[0]) || wraps(test.test[1]);
  }

  /// i != n
  bool countUntilEqual(Test &test) {
    const auto closing = test.closing().asConstant();
    if (!closing)
      return false;
    const auto [from, to] = *closing > 0 ? std::pair(test.a, test.b) : std::pair(test.b, test.a);
    Polynomial ahead = valueOf(to) - valueOf(from);
    // for (unsigned i = n - 1; i != UINT_MAX; --i) runs through [0, n): both ends are taken one further up.
    const Expr moving = test.movingSide();
    test.endsByWrapping = head_.inductions.contains(moving) && moving.type() == Type::U32 && to.type() == Type::U32 &&
                          slopeOf(moving) == Polynomial(-1) && subtracts(to);
    if (test.endsByWrapping) {
      const Expr one = integer(Type::U32, 1);
      ahead = valueOf(to + one) - valueOf(from + one);
      assume(isAtLeast(ahead, 0), kWraps);
      count_.firsts[moving] = (valueOf(to + one) - 1).toExpr();
      test.trips = ahead.toExpr();
      return true;
    }
    const std::int64_t stride = std::abs(*closing);
    test.trips = binary(Op::Div, ahead.toExpr(), index(stride));
    // A counter that steps over its bound, or starts beyond it, goes on until something else ends the loop.
    if (!isOnlyExit_ || mayWrapAnywhere(test) || ahead.asConstant())
      test.never = negate(isAtLeast(ahead, 0));
    if (ahead.content() % stride != 0)
      test.never = either(test.never, binary(Op::Ne, binary(Op::Rem, ahead.toExpr(), index(stride)), index(0)));
    return true;
  }

  /// for (size_t i = n - 1; i < n; --i)
  bool countUntilWrapped(Test &test) {
    const Expr moving = test.movingSide();
    if (!test.test.is(Op::Lt) || test.left != Polynomial(-1) || !test.right.isZero() || !isUnsigned(moving.type()))
      return false;
    if (moving.type() != test.b.type())
      assume(both(isAtMost(valueOf(test.b), maxOf(moving.type())),
                  test.b.type() == Type::U64 ? isAtLeast(valueOf(test.b), 0) : boolean(true)),
             kWraps);
    else if (!isOnlyExit_)
      assume(isModerate(test.a), kExtreme);
    enter(less(test.a, test.b));
    // One further up, `n - 1` is plainly n.
    const bool isPlain = moving.type() == Type::U32 && head_.inductions.contains(moving);
    const Polynomial trips = isPlain ? valueOf(start_.at(moving) + integer(Type::U32, 1)) : valueOf(test.a) + 1;
    if (isPlain)
      count_.firsts[moving] = (trips - 1).toExpr();
    test.trips = trips.toExpr();
    return test.endsByWrapping = true;
  }

  /// i < n, or i >= 0
  bool countUntilPassed(Test &test) {
    const Type type = test.a.type();
    const Expr firstTest = binary(test.test->op, test.a, test.b);
    Polynomial gap = valueOf(test.b) - valueOf(test.a);
    // The window from y - 1 to y + 1 is empty at the edge, where its start is huge.
    const auto width = isUnsigned(type) ? toResidue(test.b - test.a).asConstant() : std::nullopt;
    const bool isWindow = width >= 0 && *width <= kLargestModerate;
    if (isWindow) {
      gap = *width;
      enter(firstTest);
    }
    if (bytesOf(type) == 8 && !holdsInduction(test.test, &Induction::isPointer) && !(isWindow && isOnlyExit_))
      assumeModerateBounds(test, firstTest);

    const Polynomial step = test.closing();
    if (!step.asConstant()) {
      enter(firstTest);
      if (!isOnlyExit_ || mayWrapAnywhere(test))
        assume(isAtLeast(step, 1), kBackwards);
      assume(isModerate(step.toExpr()), kExtreme);
    }
    test.trips = binary(Op::Div, (gap + step - (test.test.is(Op::Le) ? 0 : 1)).toExpr(), step.toExpr());
    return true;
  }

  /// That an unsigned 64-bit value is not huge. Where it is a product of counters, that none of its factors is.
  Expr isNotHuge(Expr e) const {
    const Polynomial value = valueOf(e);
    Expr holds = isAtLeast(value, 0);
    if (canCheck(holds) || subtracts(e))
      return holds;
    holds = boolean(true);
    for (const auto &[monomial, coefficient] : value.terms())
      for (const Expr atom : monomial)
        holds = both(holds, isAtLeast(Polynomial::atom(atom), 0));
    return holds;
  }

  /// Trips are counted in 64 bits with a sign, which the distance between two 64-bit bounds may not fit.
  void assumeModerateBounds(Test &test, Expr firstTest) {
    const bool hasSign = isSigned(test.a.type());
    if (isOnlyExit_) { // A loop that is entered with such a distance never ends.
      const Expr isPlain = !hasSign                 ? both(isNotHuge(test.a), isModerate(test.a))
                           : asInteger(test.a) == 0 ? boolean(true)
                                                    : both(isModerate(test.a), isModerate(test.b));
      if (isFalse(isPlain) || !canCheck(isPlain) || (!hasSign && subtracts(test.a)))
        enter(firstTest);
      else
        assume(isPlain, kExtreme);
      // for (size_t i = 0; i < SIZE_MAX; ++i) has something in it that throws.
      test.never = boolean(test.b.is(Op::Constant) && !hasSign && test.b->value < 0);
      return;
    }
    if (!hasSign && subtracts(test.a))
      enter(firstTest);
    else if (!hasSign)
      assume(isNotHuge(test.a), kExtreme);
    // SIZE_MAX or LONG_MAX as a limit says that there is none.
    const Expr limit = test.right.isZero() ? test.b : hasSign && test.left.isZero() ? test.a : Expr();
    for (const Expr bound : {test.a, test.b}) {
      if (bound != limit || !isInvariant(bound)) {
        assume(both(isModerate(bound), hasSign || bound == test.a ? boolean(true) : isNotHuge(bound)), kExtreme);
        continue;
      }
      const Polynomial value = valueOf(bound) * (bound == test.b ? 1 : -1);
      const Expr isNear =
          bound == test.b ? isAtMost(value, 4 * kLargestModerate) : isAtLeast(valueOf(bound), -4 * kLargestModerate);
      test.never = negate(hasSign ? isNear : both(isAtLeast(value, 0), isNear));
      if (hasSign)
        assume(bound == test.b ? isAtLeast(value, -kLargestModerate) : isAtMost(valueOf(bound), kLargestModerate),
               kExtreme);
    }
  }

  void takeTheFirstToFail() {
    // Bounds that follow outer counters must keep their plain form, in which tiles and triangles are recognised.
    const bool mayChoose = tests_.size() > 1 && std::ranges::all_of(tests_, [](const Test &test) {
                             return isInvariant(test.trips) && isInvariant(test.never);
                           });
    Expr endless = boolean(true);
    for (Test &test : tests_) {
      endless = both(endless, test.never);
      if (mayChoose)
        test.trips = select(test.never, index(kLargestModerate), test.trips);
      else
        assume(negate(test.never), kNeverMet);
      count_.trips = count_.trips ? binary(Op::Min, count_.trips, test.trips) : test.trips;
    }
    if (mayChoose && !isFalse(endless))
      assume(less(count_.trips, index(kLargestModerate)), kNeverMet);
  }

  /// That `e` has not wrapped around after so many trips.
  Expr staysInRange(Expr e, const Polynomial &trips) const {
    const Polynomial slope = slopeOf(e).value_or(0), end = valueOf(substitute(e, start_)) + trips * slope;
    const auto constant = slope.asConstant();
    if (bytesOf(e.type()) == 8) // The bounds are moderate, so only zero is within reach.
      return isUnsigned(e.type()) && slope.content() < 0 ? isAtLeast(end, 0) : boolean(true);
    return both(constant >= 0 ? boolean(true) : isAtLeast(end, minOf(e.type())),
                constant && *constant <= 0 ? boolean(true) : isAtMost(end, maxOf(e.type())));
  }

  /// The same for a test's moving side, which ends less than a step past the bound.
  Expr stopsInRange(Expr side, const Test &test) const {
    const Polynomial past = test.closing() - (test.test.is(Op::Lt) ? 1 : 0);
    if (test.test.is(Op::Ne) || (bytesOf(test.a.type()) == 8 && bytesOf(side.type()) < 8 && !test.right.isZero()))
      return boolean(false);
    if (test.right.isZero())
      return bytesOf(side.type()) == 8 ? boolean(true) : isAtMost(valueOf(test.b) + past, maxOf(side.type()));
    return side.type() == Type::I64 ? boolean(true) : isAtLeast(valueOf(test.a) - past, minOf(side.type()));
  }

  void assumeStraight(Expr e, const Test &test) {
    if (!varies(e))
      return;
    const Polynomial residue = toResidue(e);
    for (const auto &[monomial, coefficient] : residue.terms())
      for (const Expr atom : monomial)
        if (bitsOf(atom.type()) < bitsOf(e.type()))
          assumeStraight(atom, test);
    const bool isSide = e == test.movingSide();
    // One step at a time, a side that wraps before it meets the bound never meets it.
    if (!wraps(e) || (isSide && (test.endsByWrapping || (isOnlyExit_ && test.hasUnitStep()))))
      return;
    const Expr stops = isSide ? stopsInRange(e, test) : boolean(false);
    if (isTrue(stops) || isTrue(staysInRange(e, valueOf(test.trips))))
      return;
    if (!isFalse(stops) && tests_.size() == 1 && test.right.isZero() && bytesOf(e.type()) == 4)
      return assume(stops, kWraps);
    // Where another test ends the loop by wrapping, this one need not fail then too.
    Polynomial trips =
        valueOf(slopeOf(e).value_or(0).asConstant() ? count_.trips : binary(Op::Max, count_.trips, index(0)));
    for (const Test &other : tests_)
      if (other.endsByWrapping && &other != &test && isInvariant(count_.trips))
        trips = valueOf(binary(Op::Min, trips.toExpr(), other.trips - index(1)));
    assume(staysInRange(e, trips), kWraps);
  }

  /// A variable that moves by one may become the loop's counter, which cannot wrap: `i - start < n`.
  void assumeStraightCounters() {
    for (const auto &[variable, induction] : head_.inductions) {
      if (!induction.wraps || bytesOf(variable.type()) < 4 || !dependsOn(head_.condition, variable) ||
          std::abs(toResidue(induction.step).asConstant().value_or(0)) != 1)
        continue;
      if (bytesOf(variable.type()) == 8) { // Its bounds have a sign. A fold that the data starts counts from zero.
        if (const Expr isPlain = isModerate(induction.initial); canCheck(isPlain))
          assume(isPlain, kExtreme);
      } else if (std::ranges::find(tests_, variable, &Test::movingSide) == tests_.end()) {
        assume(staysInRange(variable, valueOf(count_.trips) - 1), kWraps);
      }
    }
  }

  const LoopHead &head_;
  Substitution start_;
  std::vector<Test> tests_;
  bool isOnlyExit_ = false; // so a valid program meets its one test
  TripCount count_ = {{}, boolean(true), {}};
};

} // namespace

std::optional<TripCount> countTrips(const LoopHead &head) { return TripCounter(head).count(); }

} // namespace systole
