#include "Accumulations.h"

#include "MinMax.h"
#include "Terms.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/Polyhedral/Dependences.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace systole {
namespace {

/// `when ? value : self`.
struct Replacement {
  Expr when, value;
};

Replacement replacementOf(Expr next, Expr self, std::map<Expr, Replacement> &known) {
  if (next == self)
    return {boolean(false), {}};
  if (!next.is(Op::Select) || !dependsOn(next, self))
    return {boolean(true), next};
  if (const auto found = known.find(next); found != known.end())
    return found->second;
  const Replacement first = replacementOf(next[1], self, known), second = replacementOf(next[2], self, known);
  const Expr value = !first.value    ? second.value
                     : !second.value ? first.value
                                     : select(next[0], first.value, second.value);
  return known[next] = {select(next[0], first.when, second.when), value};
}

Replacement replacementOf(Expr next, Expr self) {
  std::map<Expr, Replacement> known;
  return replacementOf(next, self, known);
}

Expr unconverted(Expr e) { return e.is(Op::Convert) ? e[0] : e; }

/// A test of a cell's `key` against the best so far, such as `most < a[i]` or `!(a[i] < most)`.
struct MinMaxTest {
  Expr test, key;
  const Carry *best;
  bool seeksMax, takesTies, takesNaN;
};

/// Neither sign of zero can then be preferred by the order of the cells.
bool isNeverMinusZero(Expr e, bool mayBeNegative = true) {
  if (e.is(Op::Convert))
    return isFloat(e[0].type()) ? isNeverMinusZero(e[0], mayBeNegative) : mayBeNegative;
  if (e.is(Op::Call) && e->text.starts_with("sqrt"))
    return isNeverMinusZero(e[0]);
  if (e.is(Op::Select))
    return isNeverMinusZero(e[1], mayBeNegative) && isNeverMinusZero(e[2], mayBeNegative);
  if (e.is(Op::Add))
    return isNeverMinusZero(e[0], false) && isNeverMinusZero(e[1], false);
  if (e.is(Op::Mul) || e.is(Op::Fma))
    return e[0] == e[1] && (e.is(Op::Mul) || isNeverMinusZero(e[2], false));
  return e.is(Op::Abs);
}

class Accumulator {
public:
  Accumulator(const std::vector<Carry> &carries, const Grouping &grouping) : carries_(carries), grouping_(grouping) {
    done_.accumulation.carries = carries;
    for (Carry &carry : carries_) {
      carry.next = readingAlways(carry.next);
      const MergedTests merged =
          termOf(carry.next, carry.self) ? MergedTests{carry.next, boolean(false)} : withOneMinMaxTest(carry);
      carry.next = merged.next;
      forgets_[carry.self] = merged.forgets;
    }
  }

  std::variant<Accumulated, Refusal> run() {
    for (const Carry &carry : carries_) {
      const Expr replacement = replacementOf(carry.next, carry.self).value;
      const Site site = carry.home ? carry.home->site : carry.self->site;
      const std::string &name = carry.home ? carry.home->array->name : carry.self->name;
      const std::string subject = name.empty() || name.starts_with("__") ? "this" : "'" + name + "'";
      const size_t known = done_.terms.size();
      const auto term = termOf(carry.next, carry.self);
      const bool isPlain = term && !usesCarries(term->value) && !usesCarries(term->keeps) &&
                           (isTrue(term->keeps) || (grouping_.keepsOrder && dependsOn(replacement, carry.self)));
      Expr after = isPlain && isTrue(term->keeps) ? Expr() : addFlag(carry);
      after = after ? after : isPlain ? addTerm(carry, *term) : addChoice(carry);
      if (!after || std::any_of(done_.terms.begin() + static_cast<std::ptrdiff_t>(known), done_.terms.end(),
                                [&](Expr e) { return usesCarries(e); }))
        return Refusal{site,
                       fmt::format("{} is carried from one cell to the next, and not as a sum, product, minimum, "
                                   "maximum or logical operation",
                                   subject),
                       kCarriedScalarRemedy};
      const std::string clause =
          !carry.home || subject == "this"
              ? "fp(reassociate)"
              : fmt::format("reduction({}: {})", isPlain && term->operation.op == Op::Mul ? '*' : '+', name);
      if (isPlain && term->operation.rounds() && !grouping_.mayRegroup(carry))
        return Refusal{site,
                       fmt::format("{} is a floating-point {}, which rounds differently when it is made in parallel",
                                   subject, term->operation.op == Op::Add ? "sum" : "product"),
                       fmt::format("allow that with the clause {}{}; the result is still the same on every run", clause,
                                   clause.starts_with("fp") ? "" : ", or every sum with fp(reassociate)"),
                       {},
                       clause};
      if (needsOrder_.contains(carry.self) && !grouping_.mayRegroup(carry))
        return Refusal{site,
                       fmt::format("as this test is written, a NaN makes '{}' forget every earlier cell, so the order "
                                   "of the cells matters",
                                   name),
                       "write the test so that it holds for the better cell, as in `if (x > most)`, or let a NaN stay "
                       "with the clause fp(reassociate)",
                       {},
                       "fp(reassociate)"};
      done_.accumulation.after.push_back(after);
    }
    return done_;
  }

  static Accumulation::Part &addPart(Accumulated &to, const std::string &name, Expr term, Expr identity) {
    to.terms.push_back(term);
    return to.accumulation.parts.emplace_back(fresh(Op::Carried, term.type(), name),
                                              fresh(Op::Carried, term.type(), name), identity);
  }

  static Expr addOperand(Accumulated &to, const std::string &name, Operation operation, Expr term) {
    Accumulation::Part &part = addPart(to, name, term, operation.identity());
    part.combined = operation(part.left, part.right);
    return part.left;
  }

private:
  bool usesCarries(Expr e) const {
    return std::ranges::any_of(carries_, [&](const Carry &carry) { return dependsOn(e, carry.self); });
  }

  /// Where a condition may hold or, if not `hopeful`, must, whatever the carries are.
  Expr whateverTheCarries(Expr condition, bool hopeful) const {
    if (!usesCarries(condition))
      return condition;
    if (condition.is(Op::And) || condition.is(Op::Or))
      return binary(condition->op, whateverTheCarries(condition[0], hopeful),
                    whateverTheCarries(condition[1], hopeful));
    return condition.is(Op::Not) ? negate(whateverTheCarries(condition[0], !hopeful)) : boolean(hopeful);
  }

  /// No cell knows its carries when it loads its term, so it makes the loads that they would decide on. Those from an
  /// array are held to what exists of it by ArrayPlan::checksLoads.
  Expr readingAlways(Expr next) const {
    const auto widen = [&](Expr read) {
      Expr guard = whateverTheCarries(read[2], true);
      if (const Expr table = read[0]; table.is(Op::Table) && guard != read[2])
        guard = both(guard, both(lessEqual(index(0), read[1]),
                                 less(read[1], index(std::ssize(table->operands) * bytesOf(table[0].type())))));
      return rebuild(read, {read[0], read[1], guard});
    };
    return Rewriter([&](Expr e) { return e.is(Op::Load) ? widen(e) : e; },
                    [&](Expr e) { return e->loads && usesCarries(e) ? Expr() : e; })(next);
  }

  /// The fmax of doubles takes nine instructions. Where no term is negative, a total that starts at -1 needs three.
  Expr addTotal(const std::string &name, Operation operation, Expr term) {
    const bool isMasked = term.is(Op::Select) && term[2] == operation.identity();
    if (operation.op != Op::Max || operation.type != Type::F64 || grouping_.keepsOrder ||
        !isNeverMinusZero(isMasked ? term[1] : term, false))
      return addOperand(done_, name, operation, term);
    Accumulation::Part &part = addPart(done_, name, term, floating(Type::F64, -1));
    part.combined = select(less(part.left, part.right), part.right, part.left);
    return select(less(part.left, zero(Type::F64)), operation.identity(), part.left);
  }

  Expr addTerm(const Carry &carry, const Term &term) {
    const Type type = carry.self.type();
    const Expr total = addTotal(carry.self->name, term.operation, term.value);
    const Expr after = convert(type, term.operation(convert(total.type(), carry.self), total));
    if (isTrue(term.keeps))
      return after;
    const Expr restarts = done_.addAny(carry.self->name + "_restarts", negate(term.keeps));
    std::vector<Accumulation::Part> &parts = done_.accumulation.parts;
    Accumulation::Part &sum = parts[parts.size() - 2];
    sum.combined = select(parts.back().right, sum.right, sum.combined);
    return select(restarts, convert(type, total), after);
  }

  /// C's `ok = ok && test` on an int.
  Expr addFlag(const Carry &carry) {
    const auto [when, value] = replacementOf(carry.next, carry.self);
    if (!isInteger(carry.self.type()) || !value || !value.is(Op::Convert) || value[0].type() != Type::Bool)
      return {};
    const Expr truth = fresh(Op::Carried, Type::Bool, carry.self->name), isSet = convert(Type::Bool, carry.self);
    const auto term = termOf(substitute(value[0], {{isSet, truth}, {negate(isSet), negate(truth)}}), truth);
    if (!term || !isTrue(term->keeps))
      return {};
    const Expr total =
        addOperand(done_, carry.self->name, term->operation, select(when, term->value, term->operation.identity()));
    return select(done_.addAny(carry.self->name + "_is_set", when),
                  convert(carry.self.type(), term->operation(isSet, total)), carry.self);
  }

  std::optional<MinMaxTest> minMaxTestOf(Expr test) const {
    const Expr comparison = test.is(Op::Not) ? test[0] : test;
    if (!comparison.is(Op::Lt) && !comparison.is(Op::Le))
      return std::nullopt;
    for (const size_t side : {0, 1})
      for (const Carry &carry : carries_)
        if (const Expr key = comparison[1 - side];
            unconverted(comparison[side]) == carry.self && fitsExactly(carry.self, key.type()) && !usesCarries(key))
          return MinMaxTest{test,
                            key,
                            &carry,
                            (side == 0) != test.is(Op::Not),
                            comparison.is(Op::Le) != test.is(Op::Not),
                            test.is(Op::Not)};
    return std::nullopt;
  }

  /// Whether the best so far is replaced by the key of just the cells that win.
  static bool isKeptUp(const MinMaxTest &minMaxTest, Expr mask) {
    const Expr self = minMaxTest.best->self, key = convert(self.type(), minMaxTest.key);
    const auto [when, value] = replacementOf(minMaxTest.best->next, self);
    const auto conjuncts = [](Expr e) {
      const std::vector<Expr> all = conjunctsOf(e);
      return std::set(all.begin(), all.end());
    };
    return value == key ? conjuncts(when) == conjuncts(both(mask, minMaxTest.test))
                        : value == select(minMaxTest.test, key, self) && conjuncts(when) == conjuncts(mask);
  }

  /// A value that some cells replace: the last of them wins, or the one with the best key.
  Expr addChoice(const Carry &carry) {
    const auto [when, value] = replacementOf(carry.next, carry.self);
    Expr mask = boolean(true);
    std::optional<MinMaxTest> minMaxTest;
    for (const Expr condition : conjunctsOf(when)) {
      if (!usesCarries(condition)) {
        mask = both(mask, condition);
        continue;
      }
      minMaxTest = minMaxTest ? std::nullopt : minMaxTestOf(condition);
      if (!minMaxTest)
        return {};
    }
    if (!value || (minMaxTest && !isKeptUp(*minMaxTest, mask)))
      return {};
    if (minMaxTest && minMaxTest->takesNaN && minMaxTest->best != &carry)
      return {}; // It is the last match in a scan of the best.
    if (minMaxTest)
      return addWinner(carry, *minMaxTest, mask, value);
    if (isInvariant(value))
      return select(done_.addAny(carry.self->name + "_is_set", mask), value, carry.self);
    if (!grouping_.position)
      return {};
    const Accumulation::Part place = addPlace(carry, mask);
    const Expr isLater = less(place.left, place.right);
    done_.accumulation.parts.back().combined = select(isLater, place.right, place.left);
    return select(lessEqual(index(0), place.left), addPayload(carry.self->name, value, isLater), carry.self);
  }

  Accumulation::Part addPlace(const Carry &carry, Expr counts) {
    return addPart(done_, carry.self->name + "_place", select(counts, grouping_.position, index(-1)), index(-1));
  }

  Expr addPayload(const std::string &name, Expr value, Expr takesRight) {
    Accumulation::Part &part = addPart(done_, name, value, zero(value.type()));
    part.combined = select(takesRight, part.right, part.left);
    return part.left;
  }

  Expr addWinner(const Carry &carry, const MinMaxTest &minMaxTest, Expr mask, Expr value) {
    const Type type = minMaxTest.best->self.type();
    const bool isKey = minMaxTest.best == &carry;
    // Rounding keeps the order of floats, so the best of wider keys is rounded once. But it may make ties.
    const bool fits = fitsExactly(minMaxTest.key, type);
    const Expr key = fits ? convert(type, minMaxTest.key) : minMaxTest.key;
    const auto beats = [&](Expr best) {
      return substitute(minMaxTest.test, {{minMaxTest.key, convert(minMaxTest.key.type(), best)}});
    };
    if ((!fits && !(isKey && isFloat(type) && isNeverMinusZero(key))) || minMaxTest.key.is(Op::Constant))
      return {};
    const Expr forgets =
        isKey && minMaxTest.takesNaN ? either(forgets_.at(carry.self), both(mask, isNan(key))) : boolean(false);
    if (!isFalse(forgets) && grouping_.keepsOrder)
      return addForgetfulBest(minMaxTest, select(mask, key, floating(key.type(), NAN)), forgets);
    Expr after;
    if (isKey && (!isFloat(type) || isNeverMinusZero(key))) {
      const Operation extreme = {minMaxTest.seeksMax ? Op::Max : Op::Min, key.type()};
      const Expr best = addTotal(carry.self->name, extreme, select(mask, key, extreme.identity()));
      after = select(both(equal(best, best), beats(best)), convert(type, best), carry.self);
    } else if (grouping_.position) {
      const Accumulation::Part place = addPlace(carry, both(mask, negate(isNan(key))));
      const Accumulation::Part best = addPart(done_, minMaxTest.best->self->name, key, zero(type));
      const Expr isBetter = minMaxTest.seeksMax ? less(best.left, best.right) : less(best.right, best.left);
      const Expr winsTie = minMaxTest.takesTies ? less(place.left, place.right) : less(place.right, place.left);
      const Expr takesRight =
          named(both(lessEqual(index(0), place.right),
                     either(less(place.left, index(0)), select(equal(best.left, best.right), winsTie, isBetter))),
                "b_wins");
      std::vector<Accumulation::Part> &parts = done_.accumulation.parts;
      for (auto part = parts.end() - 2; part != parts.end(); ++part)
        part->combined = select(takesRight, part->right, part->left);
      after = select(both(lessEqual(index(0), place.left), beats(best.left)),
                     isKey ? best.left : addPayload(carry.self->name, value, takesRight), carry.self);
    }
    if (!after || isFalse(forgets))
      return after;
    needsOrder_.insert(carry.self);
    return select(done_.addAny(carry.self->name + "_is_nan", forgets), floating(type, NAN), after);
  }

  /// The best since the last NaN, which replaced every cell before it. A `key` is also NaN where no cell competes.
  Expr addForgetfulBest(const MinMaxTest &minMaxTest, Expr key, Expr forgets) {
    const Expr self = minMaxTest.best->self;
    const Expr restarts = done_.addAny(self->name + "_restarts", forgets);
    const Expr laterRestarts = done_.accumulation.parts.back().right;
    const auto better = [&](Expr earlier, Expr later, Expr replaces) {
      const Type compared = minMaxTest.key.type();
      const Expr wins = substitute(minMaxTest.test, {{minMaxTest.key, convert(compared, later)},
                                                     {convert(compared, self), convert(compared, earlier)}});
      return select(either(replaces, both(equal(later, later), wins)), later, earlier);
    };
    Accumulation::Part &best = addPart(done_, self->name, key, floating(key.type(), NAN));
    best.combined = better(best.left, best.right, laterRestarts);
    return convert(self.type(), better(convert(key.type(), self), best.left, restarts));
  }

  std::vector<Carry> carries_;
  std::map<Expr, Expr> forgets_; // by carry: see withOneMinMaxTest
  std::set<Expr> needsOrder_;    // carries that keep a NaN, which the loop would forget
  const Grouping &grouping_;
  Accumulated done_;
};

} // namespace

Expr Accumulated::addAny(const std::string &name, Expr term) {
  return Accumulator::addOperand(*this, name, {Op::Or, Type::Bool}, term);
}

std::variant<Accumulated, Refusal> accumulate(const std::vector<Carry> &carries, const Grouping &grouping) {
  return Accumulator(carries, grouping).run();
}

} // namespace systole
