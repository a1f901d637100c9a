// Writes large integers so that they can be read. Each keeps its type.
//
//   9223372036854775807L   INT64_MAX         n + 4294967295U   n - 1U
//   17179869184L           1L << 34          p & 4278255615U   p & 0xff00ffffU
#include "Typing.h"
#include "systole/Kernel/Passes.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace systole {
namespace {

constexpr Wide kNear = 256;

Code movedBy(const Code &code, Wide distance) {
  const Code size = integerLiteral(*code.type.element, std::max(distance, -distance));
  return distance == 0 ? code : typed(infix(code, distance < 0 ? "-" : "+", size));
}

std::optional<Code> byLimit(Type type, Wide value, Wide maxDistance) {
  static constexpr std::pair<const char *, Type> kLimits[] = {
      {"INT32", Type::I32}, {"UINT32", Type::U32}, {"INT64", Type::I64}, {"UINT64", Type::U64}};
  for (const auto &[stem, own] : kLimits) {
    const auto limit = [&, stem = stem, own = own](const char *end) {
      Code name = typed(fmt::format("{}_{}", stem, end));
      name.type.element = own;
      return convertedTo(type, name);
    };
    if (highestOf(own) > highestOf(type))
      break;
    if (value == -highestOf(own))
      return typed(prefix("-", limit("MAX")));
    const Wide distance = value - (value < 0 ? lowestOf(own) : highestOf(own)), size = std::max(distance, -distance);
    if (size > maxDistance || (value < 0 && !isSigned(own)))
      continue;
    return movedBy(limit(value < 0 ? "MIN" : "MAX"), distance);
  }
  return std::nullopt;
}

std::optional<Code> byPowerOfTwo(Type type, Wide value, Wide maxDistance) {
  const Wide size = std::max(value, -value);
  const int exponent = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(size + maxDistance))) - 1;
  if (exponent < 0 || Wide{1} << exponent > highestOf(type) || size - (Wide{1} << exponent) > maxDistance)
    return std::nullopt;
  const Code power = typed(infix(integerLiteral(type, 1), "<<", integerLiteral(Type::I32, exponent)));
  return value < 0 ? movedBy(typed(prefix("-", power)), value + (Wide{1} << exponent))
                   : movedBy(power, value - (Wide{1} << exponent));
}

/// A bound on `3 * n` has become one on n.
std::optional<Code> byShareOfLimit(Type type, Wide value) {
  constexpr int kMaxDivisor = 16;
  const Wide limit = highestOf(Type::U32);
  for (int divisor = 3; highestOf(type) >= limit && divisor <= kMaxDivisor; ++divisor)
    if (const Wide distance = value - limit / divisor; std::max(distance, -distance) <= 2)
      return movedBy(typed(infix(byLimit(type, limit, 0).value(), "/", integerLiteral(Type::I32, divisor))), distance);
  return std::nullopt;
}

std::optional<Code> spell(Type type, Wide value) {
  for (const Wide maxDistance : {Wide{0}, kNear})
    for (const auto by : {byLimit, byPowerOfTwo})
      if (std::optional<Code> code = by(type, value, maxDistance))
        return code;
  return byShareOfLimit(type, value);
}

void spell(Code &code) {
  if (const auto value = integerOf(code)) {
    if (code.type.isInteger() && std::max(*value, -*value) >= Wide{1} << 24)
      code = spell(*code.type.element, *value).value_or(code);
    return;
  }
  if (code == "2147483647.0")
    code = Code("double")("INT32_MAX");
  const auto last = code.kind == Code::Infix && code.type.isInteger() ? integerOf(code.operands[1]) : std::nullopt;
  const Type type = last ? *code.operands[1].type.element : Type::Bool;
  if (last && isInfix(code, "+") && isUnsigned(type) && type == code.type.element &&
      highestOf(type) - *last <= UINT16_MAX)
    code = typed(infix(code.operands[0], "-", integerLiteral(type, highestOf(type) - *last + 1)));
  if (last && isInfix(code, "& | ^") && *last > UINT8_MAX) {
    code.operands[1].text = fmt::format("{:#x}{}{}", static_cast<std::uint64_t>(*last), isSigned(type) ? "" : "U",
                                        bytesOf(type) == 8 ? "L" : "");
    return spell(code.operands[0]);
  }
  for (Code &operand : code.operands)
    spell(operand);
}

} // namespace

void spellConstants(Record &record) {
  for (Declare &field : record.fields)
    spell(*field.value);
}

void spellConstants(Block &body) {
  forEachInstruction(body, [](Instruction &instruction) {
    for (Code *code : codeOf(instruction))
      spell(*code);
  });
}

} // namespace systole
