// Simplifies integers and tests under the bounds that hold where they stand. Every result keeps its type.
//
//   for (int i = -1; i < 0; ++i) row[i + 1] = ...       row[0] = ...
//   min(h - 1, max(y - 1, 0)), where 0 <= y < h         max(y - 1, 0)
//   int(uint64_t(k))                                    k
#include "Bounds.h"
#include "systole/Kernel/Mentions.h"
#include "systole/Kernel/Passes.h"

#include <algorithm>
#include <span>

namespace systole {
namespace {

Code truth(bool holds) { return typed(holds ? "true" : "false"); }

/// `part` in the place of `whole`.
Code insteadOf(const Code &whole, Code part) {
  return whole.type.scalar() && part.type.scalar() ? convertedTo(*whole.type.element, std::move(part)) : part;
}

bool holdsValue(Type type, Wide value) { return value >= lowestOf(type) && value <= highestOf(type); }

/// `base + offset`, for a signed base.
Code offsetBy(Code base, Wide offset) {
  const Type type = *base.type.element;
  return offset == 0
             ? base
             : typed(infix(std::move(base), offset < 0 ? "-" : "+", integerLiteral(type, std::max(offset, -offset))));
}

/// The literal in `x + 2` or `x - 2`, with its sign.
std::optional<Wide> offsetOf(const Code &code) {
  const auto literal = isInfix(code, "+ -") ? integerOf(code.operands[1]) : std::nullopt;
  return literal && code.text == "-" ? -*literal : literal;
}

std::optional<Wide> fold(const Code &code, Wide a, Wide b) {
  const bool areSmall = holdsValue(Type::I32, a) && holdsValue(Type::I32, b);
  if (isInfix(code, "+ -"))
    return code.text == "+" ? a + b : a - b;
  if (isInfix(code, "*") && areSmall)
    return a * b;
  if (isInfix(code, "/ %") && a >= 0 && b > 0)
    return code.text == "/" ? a / b : a % b;
  return std::nullopt;
}

Code simplifyArithmetic(Code code) {
  const Type type = *code.type.element;
  const Code &a = code.operands[0], &b = code.operands[1];
  const std::optional<Wide> left = integerOf(a), right = integerOf(b);
  if (const auto value = left && right ? fold(code, *left, *right) : std::nullopt; value && holdsValue(type, *value))
    return integerLiteral(type, *value);
  if (isInfix(code, "*") && code.type.isPure && (left == 0 || right == 0))
    return integerLiteral(type, 0);
  if ((isInfix(code, "+ -") && right == 0) || (isInfix(code, "* /") && right == 1))
    return insteadOf(code, a);
  if ((isInfix(code, "+") && left == 0) || (isInfix(code, "*") && left == 1))
    return insteadOf(code, b);
  if (isInfix(code, "+") && isInfix(b, "*") && integerOf(b.operands[1]) == -1 &&
      b.operands[0].type.scalar() == b.type.scalar())
    return typed(infix(a, "-", b.operands[0]));
  const auto outer = offsetOf(code), inner = offsetOf(a);
  if (!outer || !isSigned(type) || a.type.scalar() != type || !holdsValue(type, -*outer))
    return code;
  if (inner && a.operands[0].type.scalar() == type && holdsValue(type, *inner + *outer) &&
      holdsValue(type, -*inner - *outer))
    return offsetBy(a.operands[0], *inner + *outer);
  return *right < 0 ? offsetBy(a, *outer) : code;
}

/// `1 <= w` becomes `w >= 1`.
Code withLiteralLast(Code test) {
  const auto isLiteral = [](const Code &code) {
    const Code &digits = code.kind == Code::Prefix ? code.operands[0] : code;
    return digits.kind == Code::Atom && typed(digits.text).type.scalar();
  };
  if (isLiteral(test.operands[0]) && !isLiteral(test.operands[1])) {
    std::swap(test.operands[0], test.operands[1]);
    test.text[0] = test.text[0] == '<' ? '>' : test.text[0] == '>' ? '<' : test.text[0];
  }
  return test;
}

bool leavesLoop(Block &body) {
  return std::ranges::any_of(body, [](Instruction &instruction) {
    auto *branch = std::get_if<If>(&instruction);
    const auto *leave = std::get_if<Leave>(&instruction);
    return branch ? leavesLoop(branch->then) || leavesLoop(branch->otherwise) : leave && leave->keyword != "return";
  });
}

/// What a loop adds to its counter in each trip.
std::optional<Wide> strideOf(const For &loop) {
  const Code &step = loop.step;
  if (step.kind == Code::Prefix && step.operands[0] == loop.counter->name)
    return step.text == "++" ? 1 : -1;
  const auto size =
      isInfix(step, "+= -=") && step.operands[0] == loop.counter->name ? integerOf(step.operands[1]) : std::nullopt;
  return size && step.text == "-=" ? -*size : size;
}

/// What a loop's only trip leaves of `const int k = d + 1`.
void passOnLiteral(const Instruction &instruction, std::span<Instruction> after) {
  const auto *declare = std::get_if<Declare>(&instruction);
  if (!declare || !declare->variable.isFixed || !declare->value || !integerOf(*declare->value) ||
      declare->variable.scalar() != declare->value->type.scalar() || declare->type.starts_with("constexpr") ||
      std::ranges::any_of(after, [&](Instruction &later) { return resistsSubstitution(later, declare->name); }))
    return;
  for (Instruction &later : after)
    substitute(later, declare->name, *declare->value);
}

class Simplifier {
public:
  void simplify(Block &block) {
    const Bounds::Scope scope(bounds_);
    for (auto instruction = block.begin(); instruction != block.end(); ++instruction) {
      simplify(*instruction);
      passOnLiteral(*instruction, {instruction + 1, block.end()});
    }
    std::erase_if(block, [](const Instruction &instruction) { return std::holds_alternative<Assume>(instruction); });
  }

private:
  template <class Tree> void simplifyWhere(const Code &test, bool holds, Tree &tree) {
    const Bounds::Scope scope(bounds_);
    bounds_.assume(test, holds);
    simplify(tree);
  }

  Code simplifyCast(Code code, Type type) const {
    const Code &operand = code.operands[1];
    if (operand.type.scalar() == type || (integerOf(operand) && bounds_.fits(operand, type)))
      return convertedTo(type, operand);

    // The inner cast does nothing that shows: it keeps the value, or all the bits that the outer one keeps.
    const Code *inner = bounds_.definitionOf(operand) ? bounds_.definitionOf(operand) : &operand;
    if (const auto middle = castOf(*inner); middle && isInteger(*middle) && inner->operands[1].type.isInteger())
      if (bounds_.fits(inner->operands[1], *middle) || (isInteger(type) && bytesOf(type) <= bytesOf(*middle)))
        if (inner == &operand || inner->operands[1].kind == Code::Atom)
          return simplifyCast(typed(code.operands[0](inner->operands[1])), type);

    // int(int64_t(n) - 2), where that cannot overflow.
    const auto offset = offsetOf(operand);
    if (offset && type == Type::I32 && castOf(operand.operands[0]) == Type::I64 && holdsValue(Type::I16, *offset) &&
        operand.operands[0].operands[1].type.scalar() == type && bounds_.fits(operand, type))
      return offsetBy(operand.operands[0].operands[1], *offset);
    return code;
  }

  /// `int64_t(n) * 4 - 8 == 0` becomes `int64_t(n) == 2`.
  Code solve(Code test) const {
    const Code &left = test.operands[0];
    const std::optional<Wide> right = integerOf(test.operands[1]),
                              literal = left.kind == Code::Infix ? integerOf(left.operands[1]) : std::nullopt;
    if (!right || !literal || !left.type.isInteger() || !isSigned(*left.type.element) ||
        left.operands[0].type.scalar() != left.type.scalar() || !isSigned(*test.operands[1].type.element))
      return test;
    const bool divides = isInfix(left, "*") && *literal > 0 && *right % *literal == 0;
    if ((!divides && !offsetOf(left)) || !bounds_.isExact(left))
      return test;
    const Wide value = divides ? *right / *literal : *right - *offsetOf(left);
    return holdsValue(*left.type.element, value)
               ? solve(typed(infix(left.operands[0], test.text, integerLiteral(*left.type.element, value))))
               : test;
  }

  void simplifyLogic(Code &code) {
    const bool isAnd = code.text == "&&";
    Code &a = code.operands[0], &b = code.operands[1];
    simplify(a);
    simplifyWhere(a, isAnd, b);
    const Code neutral = truth(isAnd), decisive = truth(!isAnd);
    if (a == decisive || (b == decisive && a.type.isPure))
      code = decisive;
    else if (a == neutral || b == neutral)
      code = insteadOf(code, a == neutral ? b : a);
  }

  void simplifyChoice(Code &code) {
    std::vector<Code> &parts = code.operands;
    simplify(parts[0]);
    simplifyWhere(parts[0], true, parts[1]);
    simplifyWhere(parts[0], false, parts[2]);
    if (parts[0] == "true" || parts[0] == "false")
      code = insteadOf(code, parts[parts[0] == "true" ? 1 : 2]);
  }

  void simplify(Code &code) {
    if (isInfix(code, "&& ||"))
      return simplifyLogic(code);
    if (code.kind == Code::Conditional)
      return simplifyChoice(code);
    for (Code &operand : code.operands)
      simplify(operand);
    const std::vector<Code> &parts = code.operands;
    if (isComparison(code))
      code = solve(withLiteralLast(std::move(code)));
    if (code.kind == Code::Prefix && code.text == "!" && (parts[0] == "true" || parts[0] == "false")) {
      code = truth(parts[0] == "false");
    } else if (code.kind == Code::Prefix && code.text == "-" && integerOf(parts[0]).value_or(1) <= 0 &&
               holdsValue(*code.type.element, -*integerOf(parts[0]))) {
      code = integerLiteral(*code.type.element, -*integerOf(parts[0]));
    } else if (const auto outcome = code.type.scalar() == Type::Bool ? bounds_.decide(code) : std::nullopt) {
      code = truth(*outcome);
    } else if (isInfix(code, "==") && integerOf(parts[1]) == 1 && castOf(parts[0]) &&
               parts[0].operands[1].type.scalar() == Type::Bool) {
      code = Code(parts[0].operands[1]);
    } else if (const auto type = castOf(code)) {
      code = simplifyCast(std::move(code), *type);
    } else if (code.kind == Code::Infix && code.type.isInteger()) {
      code = simplifyArithmetic(std::move(code));
    } else if (isInfix(code, "+") && parts[0].type.subscripts > 0 && integerOf(parts[1]) == 0) {
      code = Code(parts[0]);
    } else if (const bool isMin = isExtreme(code, "min"); (isMin || isExtreme(code, "max")) && code.type.isPure) {
      if (const bool inOrder = bounds_.isAtMost(parts[1], parts[2]); inOrder || bounds_.isAtMost(parts[2], parts[1]))
        code = insteadOf(code, parts[inOrder == isMin ? 1 : 2]);
    }
  }

  /// What a loop comes to that has no second trip.
  std::optional<If> singleTrip(For &loop, Wide stride) {
    const std::string &name = loop.counter->name;
    const Code first = convertedTo(*loop.counter->variable.element, *loop.counter->value);
    if (!first.type.isFixed || !loop.test.type.isPure)
      return std::nullopt;
    const auto testAt = [&](const Code &value) {
      Code test = loop.test;
      substitute(test, name, value);
      simplify(test);
      return test;
    };
    If trip = {testAt(first), {}, {}};
    if (trip.test == "false")
      return trip;
    if (testAt(offsetBy(first, stride)) != "false" || leavesLoop(loop.body) ||
        std::ranges::any_of(loop.body, [&](Instruction &inner) { return resistsSubstitution(inner, name); }))
      return std::nullopt;
    trip.then = std::move(loop.body);
    for (Instruction &inner : trip.then)
      substitute(inner, name, first);
    return trip;
  }

  void simplifyLoop(Instruction &instruction) {
    For &loop = std::get<For>(instruction);
    const Bounds::Scope scope(bounds_);
    if (loop.counter && loop.counter->value)
      simplify(*loop.counter->value);
    const ValueType counter = loop.counter ? loop.counter->variable : ValueType{};
    const bool counts = counter.isFixed && counter.isInteger() && isSigned(*counter.element) &&
                        bounds_.fits(*loop.counter->value, *counter.element);
    if (const auto stride = counts ? strideOf(loop) : std::nullopt) {
      if (std::optional<If> trip = singleTrip(loop, *stride)) {
        static_cast<Instruction::variant &>(instruction) = std::move(*trip);
        return simplify(std::get<If>(instruction));
      }
      Code variable = loop.counter->name;
      variable.type = counter;
      bounds_.assume(typed(infix(variable, *stride > 0 ? ">=" : "<=", *loop.counter->value)));
    }
    simplify(loop.test);
    simplifyWhere(loop.test, true, loop.body);
  }

  void simplify(If &branch) {
    simplify(branch.test);
    if (branch.test == "false")
      branch = {truth(true), std::move(branch.otherwise), {}};
    if (branch.test == "true")
      branch.otherwise.clear();
    simplifyWhere(branch.test, true, branch.then);
    simplifyWhere(branch.test, false, branch.otherwise);
    if (!branch.then.empty() && std::holds_alternative<Leave>(branch.then.back()) && branch.test != "true")
      bounds_.assume(branch.test, false);
  }

  void simplify(Instruction &instruction) {
    if (std::holds_alternative<For>(instruction))
      return simplifyLoop(instruction);
    if (auto *branch = std::get_if<If>(&instruction))
      return simplify(*branch);
    for (Code *code : codeOf(instruction))
      simplify(*code);
    for (Block *block : blocksOf(instruction))
      simplify(*block);
    if (const auto *declare = std::get_if<Declare>(&instruction))
      bounds_.define(*declare);
    if (const auto *assume = std::get_if<Assume>(&instruction))
      bounds_.assume(assume->test);
  }

  Bounds bounds_;
};

} // namespace

void simplify(Block &body) { Simplifier().simplify(body); }

} // namespace systole
