#include "Bounds.h"

#include <algorithm>
#include <span>

namespace systole {
namespace {

constexpr Wide kMaxFactor = Wide{1} << 40; // With 64-bit terms, sums then stay far within a Wide.

bool isWhole(const Code &code) { return code.type.isInteger() || code.type.scalar() == Type::Bool; }

/// Those that an integer is computed from by arithmetic.
std::span<const Code> integerOperandsOf(const Code &code) {
  std::span<const Code> operands = code.operands;
  if (code.kind == Code::Conditional || castOf(code) || isExtreme(code, "min") || isExtreme(code, "max"))
    operands = operands.subspan(1);
  else if (code.kind != Code::Infix && code.kind != Code::Prefix && code.kind != Code::Label)
    return {};
  return code.type.isInteger() && std::ranges::all_of(operands, isWhole) ? operands : std::span<const Code>();
}

/// A comparison as `a + gap <= b`.
struct Order {
  const Code &a, &b;
  Wide gap;
  Order negated() const { return {b, a, 1 - gap}; }
};

Order orderOf(const Code &test) {
  const size_t lower = test.text[0] == '>' ? 1 : 0;
  return {test.operands[lower], test.operands[1 - lower], test.text.size() == 1 ? 1 : 0};
}

} // namespace

bool isExtreme(const Code &code, std::string_view function) {
  const auto keepsValue = [&](const Code &operand) {
    return preservesValue(*operand.type.element, *code.type.element);
  };
  return code.kind == Code::Call && code.operands[0].text == function && code.intrinsic && code.type.isInteger() &&
         keepsValue(code.operands[1]) && keepsValue(code.operands[2]);
}

Bounds::Scope::Scope(Bounds &bounds)
    : bounds_(bounds), facts_(bounds.facts_.size()), tests_(bounds.tests_.size()), defined_(bounds.defined_.size()) {}

Bounds::Scope::~Scope() {
  bounds_.facts_.resize(facts_);
  bounds_.tests_.resize(tests_);
  for (; bounds_.defined_.size() > defined_; bounds_.defined_.pop_back())
    bounds_.definitions_.erase(bounds_.defined_.back());
}

Bounds::Sum Bounds::add(Sum a, const Sum &b, Wide factor) {
  a.rest.min += factor * (factor < 0 ? b.rest.max : b.rest.min);
  a.rest.max += factor * (factor < 0 ? b.rest.min : b.rest.max);
  for (const Term &term : b.terms) {
    const auto like = std::ranges::find(a.terms, term.code, &Term::code);
    if (like == a.terms.end())
      a.terms.push_back({term.code, term.range, term.factor * factor});
    else
      like->factor += term.factor * factor;
  }
  std::erase_if(a.terms, [](const Term &term) { return term.factor == 0; });
  return a;
}

Bounds::Interval Bounds::rangeOf(const Sum &sum) const {
  Interval all = sum.rest;
  for (const Term &term : sum.terms) {
    Interval range = term.range;
    for (const Sum &fact : facts_)
      if (fact.terms.size() == 1 && fact.terms[0].code == term.code) {
        if (fact.terms[0].factor == 1)
          range.min = std::max(range.min, -fact.rest.max);
        if (fact.terms[0].factor == -1)
          range.max = std::min(range.max, fact.rest.max);
      }
    all = add({all}, {range}, term.factor).rest;
  }
  return all;
}

bool Bounds::isNonNegative(const Sum &sum) const {
  const auto isRelated = [&](const Term &term) { return std::ranges::count(sum.terms, term.code, &Term::code) > 0; };
  return rangeOf(sum).min >= 0 || std::ranges::any_of(facts_, [&](const Sum &fact) {
           return fact.terms.size() > 1 && std::ranges::any_of(fact.terms, isRelated) &&
                  rangeOf(add(sum, fact, -1)).min >= 0;
         });
}

bool Bounds::fits(const Sum &sum, Type type) const {
  const Wide lowest = lowestOf(type), highest = highestOf(type);
  return isNonNegative(add(sum, {{lowest, lowest}}, -1)) && isNonNegative(add({{highest, highest}}, sum, -1));
}

bool Bounds::fits(const Code &code, Type type) const {
  return isWhole(code) && isInteger(type) && (preservesValue(*code.type.element, type) || fits(sumOf(code), type));
}

/// As if nothing overflowed.
std::optional<Bounds::Sum> Bounds::takeApart(const Code &code, const std::vector<Sum> &operands) const {
  if (castOf(code) || code.kind == Code::Label)
    return operands[0];
  if (code.kind == Code::Prefix && code.text == "-")
    return add({}, operands[0], -1);
  if (isInfix(code, "+ -"))
    return add(operands[0], operands[1], code.text == "+" ? 1 : -1);
  for (size_t i = 0; i < 2 && isInfix(code, "*"); ++i) {
    const Interval factor = rangeOf(operands[i]);
    const auto staysSmall = [&](Wide other) { return std::max(other * factor.min, -other * factor.min) <= kMaxFactor; };
    if (factor.min == factor.max && staysSmall(1) &&
        std::ranges::all_of(operands[1 - i].terms, staysSmall, &Term::factor))
      return add({}, operands[1 - i], factor.min);
  }
  return std::nullopt;
}

/// Of what cannot be taken apart.
Bounds::Interval Bounds::rangeOf(const Code &code, const std::vector<Sum> &operands) const {
  const Type type = *code.type.element;
  const Interval any = {lowestOf(type), highestOf(type)};
  if (const auto defined = definitions_.find(code.text); code.kind == Code::Atom && defined != definitions_.end())
    return defined->second.range.value_or(any);
  if (operands.size() != 2)
    return any;
  const Interval a = rangeOf(operands[0]), b = rangeOf(operands[1]);
  const auto isWithin = [](Interval inner, Interval outer) { return inner.min >= outer.min && inner.max <= outer.max; };
  const Interval small = {INT32_MIN, UINT32_MAX};
  Interval range = any;
  if (!isWithin(a, any) || !isWithin(b, any))
    return any;
  if (code.kind == Code::Conditional)
    range = {std::min(a.min, b.min), std::max(a.max, b.max)};
  else if (isExtreme(code, "min"))
    range = {std::min(a.min, b.min), std::min(a.max, b.max)};
  else if (isExtreme(code, "max"))
    range = {std::max(a.min, b.min), std::max(a.max, b.max)};
  else if (isInfix(code, "*") && isWithin(a, small) && isWithin(b, small))
    std::tie(range.min, range.max) = std::minmax({a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max});
  else if (isInfix(code, "/") && b.min > 0)
    range = {a.min / (a.min < 0 ? b.min : b.max), a.max / (a.max < 0 ? b.max : b.min)};
  else if (isInfix(code, "%") && b.min > 0)
    range = {a.min < 0 ? 1 - b.max : 0, b.max - 1};
  else if (isInfix(code, "&") && b.min >= 0)
    range = {0, b.max};
  else if (isInfix(code, ">>") && b.min == b.max && b.min >= 0 && b.min < bitsOf(type))
    range = {a.min >> b.min, a.max >> b.min};
  return isWithin(range, any) ? range : any;
}

std::vector<Bounds::Sum> Bounds::operandsOf(const Code &code) const {
  std::vector<Sum> operands;
  for (const Code &operand : integerOperandsOf(code))
    operands.push_back(sumOf(operand));
  return operands;
}

bool Bounds::isExact(const Code &code) const {
  const std::vector<Sum> operands = operandsOf(code);
  const std::optional<Sum> sum = operands.empty() ? std::nullopt : takeApart(code, operands);
  return sum && fits(*sum, *code.type.element);
}

Bounds::Sum Bounds::sumOf(const Code &code) const {
  if (const auto value = integerOf(code))
    return {{*value, *value}};
  const std::vector<Sum> operands = operandsOf(code);
  // Where the exact result fits, so does the one that wraps around, whatever became of the operands on the way.
  if (auto sum = operands.empty() ? std::nullopt : takeApart(code, operands); sum && fits(*sum, *code.type.element))
    return std::move(*sum);
  const Interval range = rangeOf(code, operands);
  return code.type.isFixed && range.min != range.max ? Sum{{}, {{code, range, 1}}} : Sum{range};
}

void Bounds::define(const Declare &constant) {
  if (!constant.variable.isFixed || !constant.value)
    return;
  const Code &value = *constant.value;
  Definition definition;
  if (constant.variable.isInteger() && isWhole(value))
    if (const Sum sum = sumOf(value); fits(sum, *constant.variable.element))
      definition.range = {std::max(rangeOf(sum).min, lowestOf(*constant.variable.element)),
                          std::min(rangeOf(sum).max, highestOf(*constant.variable.element))};
  if (value.type.isFixed && (definition.range || value.type.scalar() == constant.variable.scalar()))
    definition.value = value;
  definitions_[constant.name] = std::move(definition);
  defined_.push_back(constant.name);
}

const Code *Bounds::definitionOf(const Code &variable) const {
  const auto found = variable.kind == Code::Atom ? definitions_.find(variable.text) : definitions_.end();
  return found == definitions_.end() || !found->second.value ? nullptr : &*found->second.value;
}

/// A negative int that is compared with an unsigned changes first.
bool Bounds::comparesValues(const Code &test) const {
  if (!isComparison(test) || !isWhole(test.operands[0]) || !isWhole(test.operands[1]))
    return false;
  const Type type = commonType(*test.operands[0].type.element, *test.operands[1].type.element);
  return fits(test.operands[0], type) && fits(test.operands[1], type);
}

void Bounds::assume(const Code &test, bool holds) {
  if (test.kind == Code::Prefix && test.text == "!")
    return assume(test.operands[0], !holds);
  if (isInfix(test, holds ? "&&" : "||")) {
    assume(test.operands[0], holds);
    assume(test.operands[1], holds);
    return;
  }
  if (test.type.isFixed)
    tests_.emplace_back(test, holds);
  if (const Code *definition = definitionOf(test); definition && test.type.scalar() == Type::Bool)
    assume(*definition, holds);
  if (!comparesValues(test) || isInfix(test, holds ? "!=" : "=="))
    return;
  const auto note = [&](const Order &order) {
    Sum fact = add(add({{-order.gap, -order.gap}}, sumOf(order.b), 1), sumOf(order.a), -1);
    fact.rest.min = fact.rest.max; // What is not fixed may have been at its best.
    facts_.push_back(std::move(fact));
  };
  if (isInfix(test, "== !="))
    note({test.operands[0], test.operands[1], 0}), note({test.operands[1], test.operands[0], 0});
  else
    note(holds ? orderOf(test) : orderOf(test).negated());
}

bool Bounds::isAtMost(const Code &a, const Code &b, Wide gap) const {
  if (isNonNegative(add(add({{-gap, -gap}}, sumOf(b), 1), sumOf(a), -1)))
    return true;
  // A clamp has two levels. Looking deeper would take exponential time in a sorting network.
  const auto isShallow = [](const Code &code) { return code.length() < 40; };
  if (isExtreme(a, "max") && isShallow(a))
    return isAtMost(a.operands[1], b, gap) && isAtMost(a.operands[2], b, gap);
  if (isExtreme(b, "min") && isShallow(b))
    return isAtMost(a, b.operands[1], gap) && isAtMost(a, b.operands[2], gap);
  if (isExtreme(a, "min") && isShallow(a))
    return isAtMost(a.operands[1], b, gap) || isAtMost(a.operands[2], b, gap);
  return isExtreme(b, "max") && isShallow(b) && (isAtMost(a, b.operands[1], gap) || isAtMost(a, b.operands[2], gap));
}

bool Bounds::isAtMost(const Code &a, const Code &b) const { return isAtMost(a, b, 0); }

std::optional<bool> Bounds::decide(const Code &test) const {
  if (test.kind == Code::Atom && (test.text == "true" || test.text == "false"))
    return test.text == "true";
  if (!test.type.isPure)
    return std::nullopt;
  if (const auto known = std::ranges::find(tests_, test, &std::pair<Code, bool>::first); known != tests_.end())
    return known->second;
  if (const Code *definition = definitionOf(test); definition && definition->kind == Code::Atom)
    return decide(*definition);
  if (!comparesValues(test))
    return std::nullopt;
  const auto holds = [&](const Order &order) { return isAtMost(order.a, order.b, order.gap); };
  if (!isInfix(test, "== !="))
    return holds(orderOf(test)) ? true : holds(orderOf(test).negated()) ? std::optional(false) : std::nullopt;
  const Code &a = test.operands[0], &b = test.operands[1];
  if (holds({a, b, 1}) || holds({b, a, 1}))
    return test.text == "!=";
  return holds({a, b, 0}) && holds({b, a, 0}) ? std::optional(test.text == "==") : std::nullopt;
}

} // namespace systole
